"""From an operation's fields to an HTTP request, and from the reply to its output or error."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import PydanticSerializationError, to_jsonable_python

from calibrant import errors
from calibrant.errors import CalibrantError, InputError, UnreachableError
from calibrant.interfaces.server.routes import Route
from calibrant.operations.operation import Document

_ERRORS = {
    kind.code: kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, CalibrantError)
}
_GATEWAY_STATUSES = (502, 503, 504)


class Request(NamedTuple):
    target: str
    """The path after the prefix, with any query, percent-encoded."""
    body: bytes | None


def request_for(route: Route, fields: Mapping[str, Any]) -> Request:
    """Fields go by their Python or their JSON names. Checking them is left to the server."""
    known = route.operation.input.model_fields
    spellings = {name: field.alias or name for name, field in known.items()}
    sent = {spellings.get(name, name): _plain(value, name) for name, value in fields.items()}
    in_path = {name: _segment(sent.pop(spellings[name], None), name) for name in route.path_fields}
    path = route.path.format_map(in_path)
    if route.has_body:
        return Request(path, json.dumps(sent, separators=(",", ":")).encode())
    pairs = [
        (name, item if isinstance(item, str) else json.dumps(item))
        for name, value in sent.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    return Request(f"{path}?{urlencode(pairs, errors='replace')}" if pairs else path, None)


def output_from(route: Route, body: bytes, media_type: str, server: str) -> Any:
    kind = route.operation.output
    if kind is Document:
        return Document([body.decode("utf-8", "replace")], media_type)
    try:
        return _leniently(kind, json.loads(body))
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "the reply"
        raise CalibrantError(
            f"The reply of {server} to {route.operation.name} cannot be read, at {where}. "
            "Install the version of Calibrant that the server runs."
        ) from None
    except ValueError:
        raise CalibrantError(_not_ours(server, 200)) from None


def error_from(status: int, body: bytes, server: str) -> CalibrantError:
    try:
        said = json.loads(body)["error"]
        code, message, field = str(said["code"]), str(said["message"]), said["field"]
    except (ValueError, KeyError, TypeError):
        if status in _GATEWAY_STATUSES:
            return UnreachableError(f"The proxy in front of {server} got no reply ({status}).")
        if status == 413:
            return InputError(f"The request is too large for the proxy in front of {server}.")
        return CalibrantError(_not_ours(server, status))
    kind = _ERRORS.get(code, InputError if 400 <= status < 500 else CalibrantError)
    error = kind(message, field=field)
    error.code, error.status = code, status
    return error


def _not_ours(server: str, status: int) -> str:
    if 300 <= status < 400:
        return f"{server} redirects, and a key is never sent on. Give the address that it leads to."
    return f"{server} answered {status}, but not as a Calibrant server does. Check the address."


def _plain(value: Any, field: str) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, BaseModel):
        # A default that is spelled out can mean more: a scorer's bare name stands for the suite's.
        return value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, Mapping):
        return {str(key): _plain(item, field) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, field) for item in value]
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError:
        message = f"{field}: A {type(value).__name__} cannot be sent to a server. Give plain data."
        raise InputError(message, field=field) from None


def _segment(value: Any, field: str) -> str:
    if not isinstance(value, str) or not value:
        raise InputError(f"{field}: This is required: an id or a name, as text.", field=field)
    return quote(value, safe="", errors="replace")


def _leniently(kind: type[BaseModel], data: Any) -> BaseModel:
    """Drops the fields of a newer server. Ignoring all extras would lose scorers' options too."""
    while True:
        try:
            return kind.model_validate(data)
        except ValidationError as error:
            extras = [each["loc"] for each in error.errors() if each["type"] == "extra_forbidden"]
            if not sum(_drop(data, location) for location in extras):
                raise


def _drop(data: Any, location: tuple[int | str, ...]) -> bool:
    *steps, name = location
    for step in steps:
        # A step that is not in the data names a member of a union.
        if isinstance(step, int) if isinstance(data, list) else step in data:
            data = data[step]
    is_there = isinstance(data, dict) and name in data
    if is_there:
        del data[name]
    return is_there
