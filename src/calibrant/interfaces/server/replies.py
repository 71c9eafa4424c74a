"""From an operation's output, or its error, to an HTTP response."""

import tempfile
from collections.abc import Iterator, Mapping
from typing import IO

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from calibrant.domain.record import Record, well_formed
from calibrant.errors import CalibrantError, UnauthenticatedError
from calibrant.operations.operation import Document

_CHUNK_BYTES = 1 << 18
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Problem(Record):
    code: str
    message: str
    field: str | None
    """The field at fault, such as `scorers[0].weight`."""


class ErrorReply(Record):
    error: Problem


def reply(output: object) -> Response:
    if not isinstance(output, Document):
        return _json(output, 200, {})
    # Written out first, so that a failure halfway is an error and not a document cut short.
    file = tempfile.SpooledTemporaryFile(4 * _CHUNK_BYTES)  # noqa: SIM115
    try:
        for chunk in output.chunks:
            file.write(chunk.encode("utf-8", "replace"))
    except BaseException:
        file.close()
        raise
    headers = _HEADERS | {"Content-Length": str(file.tell())}
    return StreamingResponse(_drained(file), media_type=output.media_type, headers=headers)


def refusal(error: CalibrantError) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, UnauthenticatedError) else {}
    return problem(error.status, error.code, error.message, error.field, headers)


def problem(
    status: int,
    code: str,
    message: str,
    field: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    said = Problem(code=code, message=well_formed(message), field=field and well_formed(field))
    return _json(ErrorReply(error=said), status, headers or {})


def _json(value: object, status: int, headers: Mapping[str, str]) -> Response:
    body = to_json(value, inf_nan_mode="null")
    return Response(body, status, {**_HEADERS, **headers}, "application/json")


def _drained(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
