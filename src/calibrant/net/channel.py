"""The way to one endpoint: one request and its reply, with no retry."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from calibrant.net.failures import OversizeError
from calibrant.net.secrets import Redactor

MAX_REPLY_BYTES = 16 * 1024 * 1024
USER_AGENT = "calibrant"
PRIVATE_AUTHORITY_HINT = "(for a private authority, set SSL_CERT_FILE)"

_LONGEST_CONNECT = 15.0

Query = list[tuple[str, str]]


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """They can be looked up in lower case."""
    body: bytes


class Channel(Protocol):
    redactor: Redactor

    async def exchange(self, body: bytes | None, query: Query | None) -> Response:
        """Raises `NotSentError` or `SentError`, neither chained to an error that shows the URL."""

    async def close(self) -> None: ...


def connect_timeout(timeout: float) -> float:
    """Shorter than the whole, so that a request that never left is not taken for a paid one."""
    return min(_LONGEST_CONNECT, timeout * 0.9)


def check_size(reply_bytes: int) -> None:
    if reply_bytes > MAX_REPLY_BYTES:
        raise OversizeError(f"the reply is larger than {MAX_REPLY_BYTES // 2**20} MB")
