"""The usual call, posted straight to its server on a connection that is kept open.

Such calls are nearly all that a run does, and aiohttp spends more time on one than the rest of
Calibrant on the test. Here the request's head is built once, and llhttp reads the reply.
"""

import asyncio
import ssl
import zlib
from functools import cache
from time import monotonic
from typing import cast

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser
from yarl import URL

from calibrant.net.channel import (
    MAX_REPLY_BYTES,
    PRIVATE_AUTHORITY_HINT,
    USER_AGENT,
    Query,
    Response,
    check_size,
    connect_timeout,
)
from calibrant.net.endpoint import Endpoint
from calibrant.net.failures import NotSentError, SentError, TimedOutError
from calibrant.net.proxies import proxy_for
from calibrant.net.secrets import Redactor

KEPT_SECONDS = 15.0
"""A connection idle for longer may have been dropped, unannounced, somewhere on the way."""

_FRAMING = ("content-length", "transfer-encoding")
_EITHER_HEADER = zlib.MAX_WBITS | 32


class DirectChannel:
    def __init__(self, endpoint: Endpoint, url: URL) -> None:
        self.redactor = Redactor(endpoint.secrets)
        self._url = url
        self._timeout = endpoint.limits.timeout
        self._idle: list[_Connection] = []
        fields = {
            "Host": url.host_port_subcomponent,
            "User-Agent": USER_AGENT,
            "Accept": "*/*",
            "Accept-Encoding": "identity",
        }
        replaced = set(map(str.lower, endpoint.headers))
        fields = {name: value for name, value in fields.items() if name.lower() not in replaced}
        lines = [f"{name}: {value}" for name, value in (fields | endpoint.headers).items()]
        start = f"{endpoint.method} {url.raw_path_qs} HTTP/1.1"
        self._head = "\r\n".join([start, *lines, "Content-Length: "]).encode()

    @classmethod
    def to(cls, endpoint: Endpoint) -> "DirectChannel | None":
        """None for all that is unusual: a query, a proxy, a login, or an odd header or URL."""
        try:
            url = URL(endpoint.url)
        except ValueError:
            return None
        is_usual = (
            endpoint.method != "GET"
            and url.scheme in ("http", "https")
            and url.raw_host
            and url.raw_user is None
            and url.raw_password is None
            and all((name + value).isprintable() for name, value in endpoint.headers.items())
            and {*_FRAMING, "accept-encoding"}.isdisjoint(map(str.lower, endpoint.headers))
            and not proxy_for(endpoint.url)
        )
        return cls(endpoint, url) if is_usual else None

    async def exchange(self, body: bytes | None, query: Query | None) -> Response:
        loop, body = asyncio.get_running_loop(), body or b""
        deadline = loop.time() + self._timeout
        connection = self._kept() or await self._connect()
        timer = loop.call_at(deadline, connection.fail, TimedOutError())
        try:
            response = await connection.send(b"%b%d\r\n\r\n%b" % (self._head, len(body), body))
        except BaseException:
            connection.close()
            raise
        finally:
            timer.cancel()
        self._idle.append(connection)
        status, headers, content = response
        if "content-encoding" in headers:
            content = _unpacked(content, headers["content-encoding"])
        check_size(len(content))
        return Response(status, headers, self.redactor.body(content))

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        await asyncio.sleep(0)  # The loop's next turn closes their sockets.

    def _kept(self) -> "_Connection | None":
        while self._idle:
            connection = self._idle.pop()
            if connection.is_open and monotonic() - connection.answered_at < KEPT_SECONDS:
                return connection
            connection.close()
        return None

    async def _connect(self) -> "_Connection":
        url, is_secure = self._url, self._url.scheme == "https"
        host = cast(str, url.raw_host)
        try:
            async with asyncio.timeout(connect_timeout(self._timeout)):
                _, connection = await asyncio.get_running_loop().create_connection(
                    _Connection,
                    host,
                    cast(int, url.port),
                    ssl=_tls() if is_secure else None,
                    server_hostname=host.rstrip(".") if is_secure else None,
                    happy_eyeballs_delay=0.25,
                )
        except ssl.SSLError as error:
            raise NotSentError(f"{self._described(error)} {PRIVATE_AUTHORITY_HINT}") from None
        except TimeoutError:
            raise NotSentError("no connection: timed out") from None
        except (OSError, ValueError) as error:
            raise NotSentError(f"no connection: {self._described(error)}") from None
        if not connection.is_open:  # A request written to it would wait out its whole timeout.
            raise NotSentError("no connection: the server closed it at once")
        return connection

    def _described(self, error: Exception) -> str:
        return self.redactor.message(str(error) or type(error).__name__)[:200]


class _Connection(asyncio.Protocol):
    """One request at a time. The parser calls the `on_` methods."""

    def __init__(self) -> None:
        self.is_open = True
        self.answered_at = 0.0
        self._reply: asyncio.Future[Response] | None = None
        self._headers: dict[str, str] = {}
        self._chunks: list[bytes] = []
        self._size = 0
        self._ends_by_closing = False
        self._parser = HttpResponseParser(self)
        # As forgiving as other clients are of small servers' line ends.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    def send(self, request: bytes) -> asyncio.Future[Response]:
        self._reply, self._size = asyncio.get_running_loop().create_future(), 0
        self._transport.write(request)
        return self._reply

    def fail(self, error: SentError) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(error)
        self.close()

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._size += len(data)
        try:
            check_size(self._size // 2)  # Headers and framing get as much room as the body.
            self._parser.feed_data(data)
        except SentError as error:
            self.fail(error)
        except (HttpParserError, HttpParserUpgrade):
            self.fail(SentError("the connection was cut: the reply is not HTTP"))

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_open = False
        if self._ends_by_closing and exc is None:
            self.on_message_complete()
        self.fail(SentError(f"the connection was cut: {type(exc).__name__ if exc else 'closed'}"))

    def on_message_begin(self) -> None:
        self._headers, self._chunks = {}, []
        if self._reply is None or self._reply.done():
            self.close()  # Nothing was asked, so what follows would pass for the next reply.

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.decode("latin-1").lower()] = value.decode(errors="replace")

    def on_headers_complete(self) -> None:
        self._ends_by_closing = self._headers.keys().isdisjoint(_FRAMING)

    def on_body(self, body: bytes) -> None:
        self._chunks.append(body)

    def on_message_complete(self) -> None:
        status, self._ends_by_closing = self._parser.get_status_code(), False
        if status < 200 or self._reply is None or self._reply.done():
            return
        self._reply.set_result(Response(status, self._headers, b"".join(self._chunks)))
        self._chunks, self.answered_at = [], monotonic()
        if not self._parser.should_keep_alive():
            self.close()


def _unpacked(content: bytes, encoding: str) -> bytes:
    """Some gateways compress a reply though they were asked not to."""
    if not content or encoding.strip().lower() not in ("gzip", "deflate"):
        return content
    try:
        return zlib.decompressobj(_EITHER_HEADER).decompress(content, MAX_REPLY_BYTES + 1)
    except zlib.error:
        raise SentError(f"the reply is not the {encoding} that it claims to be") from None


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context
