"""From an HTTP request to an operation's fields."""

import json
from collections.abc import Mapping
from typing import Any, get_args, get_origin
from urllib.parse import unquote

from fastapi import Request
from starlette.datastructures import QueryParams

from calibrant.errors import InputError, UnauthenticatedError
from calibrant.files.limits import MEGABYTE
from calibrant.interfaces.server.routes import Route

MAX_BODY_BYTES = 16 * MEGABYTE


class TooLargeError(InputError):
    code = "too_large"
    status = 413


def bearer_key(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer" or not key:
        raise UnauthenticatedError(
            "Send an API key as `Authorization: Bearer KEY`. `calibrant keys create` makes one."
        )
    return key.strip()


def path_segments(request: Request, prefix: str) -> list[str]:
    """Split before it is decoded, so that `%2F` in a name stays in that name."""
    segments = request.scope["raw_path"].decode("utf-8", "replace").removesuffix("/").split("/")
    return [unquote(segment) for segment in segments[prefix.count("/") + 1 :]]


async def read_body(request: Request) -> bytes:
    too_large = TooLargeError(
        f"The body is over the limit of {MAX_BODY_BYTES // MEGABYTE} MB. "
        "Send tests or documents in several requests.",
        field="body",
    )
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    return bytes(body)


def fields_of(
    route: Route, in_path: Mapping[str, str], query: QueryParams, body: bytes
) -> dict[str, Any]:
    if route.has_body and query:
        name = next(iter(query))
        raise InputError(f"{name}: A {route.method} takes its fields as a JSON body.", field=name)
    fields = parse_body(body) if route.has_body else _parse_query(route, query)
    for name in in_path:
        for spelling in (name, route.operation.input.model_fields[name].alias):
            if spelling in fields:
                raise InputError(f"{spelling}: The path gives this. Remove it.", field=spelling)
    return fields | dict(in_path)


def parse_body(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body, parse_int=_bounded_int) if body.strip() else {}
    except ValueError as error:
        raise InputError(f"The body is not JSON: {error}.", field="body") from None
    except RecursionError:
        raise InputError("The body is nested too deeply.", field="body") from None
    if not isinstance(fields, dict):
        raise InputError("The body must be a JSON object.", field="body")
    return fields


def _bounded_int(digits: str) -> int:
    """Cut short, a huge number is still refused, and by the check that can name its field."""
    return int(digits[:30])


def _parse_query(route: Route, query: QueryParams) -> dict[str, Any]:
    lists = {
        spelling
        for name, field in route.operation.input.model_fields.items()
        if any(get_origin(kind) is list for kind in (field.annotation, *get_args(field.annotation)))
        for spelling in (name, field.alias)
    }
    values = {name: query.getlist(name) for name in query}
    return {name: v if name in lists or len(v) > 1 else v[0] for name, v in values.items()}
