"""Requests through aiohttp: by a proxy, under the guard, or otherwise unusual."""

import socket
from base64 import b64encode
from urllib.parse import unquote, urlsplit

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from calibrant.errors import RunStoppedError
from calibrant.net.channel import (
    PRIVATE_AUTHORITY_HINT,
    USER_AGENT,
    Query,
    Response,
    check_size,
    connect_timeout,
)
from calibrant.net.endpoint import Endpoint
from calibrant.net.failures import NotSentError, SentError, TimedOutError
from calibrant.net.guard import BlockedError, Guard
from calibrant.net.proxies import proxy_for
from calibrant.net.secrets import Redactor, public_url


class _GuardedResolver(AbstractResolver):
    """aiohttp connects to what this returns, and checks the certificate against the name."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in await self._guard.resolve(host)
        ]

    async def close(self) -> None:
        pass


def _connector(guard: Guard | None) -> aiohttp.TCPConnector:
    if guard is None:
        return aiohttp.TCPConnector(limit=0)
    return aiohttp.TCPConnector(
        limit=0,
        resolver=_GuardedResolver(guard),
        use_dns_cache=False,
        ssl=guard.ssl_context or True,
    )


def open_session(guard: Guard | None = None) -> aiohttp.ClientSession:
    # The caller bounds the concurrency. Cookies would let one test affect the next.
    return aiohttp.ClientSession(
        connector=_connector(guard),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": USER_AGENT},
    )


class SessionChannel:
    def __init__(self, endpoint: Endpoint, guard: Guard | None = None) -> None:
        # An IP literal would never reach the guard's resolver.
        if guard and (fault := guard.fault_in(endpoint.url)):
            raise BlockedError(f"The address of the {endpoint.label} is refused: {fault}.")
        self._endpoint = endpoint
        proxy = None if guard else proxy_for(endpoint.url)
        self._via = f" through the proxy {public_url(proxy)}" if proxy else ""
        self.redactor = Redactor([*endpoint.secrets, *_logins(endpoint.url), *_logins(proxy or "")])
        try:
            self._url = URL(endpoint.url)
            self._proxy = URL(proxy) if proxy else None
        except ValueError:
            raise RunStoppedError(
                f"The address of the {endpoint.label}{self._via} is not a valid URL. Correct it."
            ) from None
        timeout = endpoint.limits.timeout
        self._timeout = aiohttp.ClientTimeout(total=timeout, sock_connect=connect_timeout(timeout))
        self._session = open_session(guard)

    async def close(self) -> None:
        await self._session.close()

    async def exchange(self, body: bytes | None, query: Query | None) -> Response:
        endpoint = self._endpoint
        try:
            async with self._session.request(
                endpoint.method,
                self._url,
                data=body,
                params=query,
                headers=endpoint.headers,
                proxy=self._proxy,
                timeout=self._timeout,
                allow_redirects=False,
            ) as response:
                content = await _read(response.content)
                return Response(response.status, response.headers, self.redactor.body(content))
        except aiohttp.ClientSSLError as error:
            raise NotSentError(f"{self._describe(error)} {PRIVATE_AUTHORITY_HINT}") from None
        except (
            aiohttp.ClientConnectorError,
            aiohttp.ConnectionTimeoutError,
            aiohttp.ClientHttpProxyError,
            ValueError,
        ) as error:
            raise NotSentError(f"no connection{self._via}: {self._describe(error)}") from None
        except TimeoutError:
            raise TimedOutError from None
        except (aiohttp.ClientError, OSError) as error:
            raise SentError(f"the connection was cut: {self._describe(error)}") from None

    def _describe(self, error: Exception) -> str:
        """Without the URL, which several of aiohttp's errors print whole."""
        if isinstance(error, aiohttp.ClientResponseError):
            text = error.message
        elif isinstance(error, aiohttp.ClientConnectorError):
            text = str(error.os_error)
        elif isinstance(error, TimeoutError):
            text = "timed out"
        else:
            text = type(error).__name__
        return self.redactor.message(text)[:200]


async def _read(stream: aiohttp.StreamReader) -> bytes:
    chunks = []
    size = 0
    while not stream.at_eof():
        chunk = await stream.readany()
        size += len(chunk)
        check_size(size)
        chunks.append(chunk)
    return b"".join(chunks)


def _logins(url: str) -> list[str]:
    """The secret in a URL's `user:password@`, and the header that it is sent as."""
    parts = urlsplit(url)
    if parts.username is None:
        return []
    user, password = unquote(parts.username), unquote(parts.password or "")
    return [password or user, b64encode(f"{user}:{password}".encode()).decode()]
