"""The connections to one server, under one key."""

import asyncio
import io
import os
import re
from collections.abc import Mapping
from typing import Any

import aiohttp
from yarl import URL

from calibrant.defaults import DEFAULT_URL
from calibrant.errors import InputError, UnauthenticatedError, UnreachableError
from calibrant.interfaces.client.wire import error_from, output_from, request_for
from calibrant.interfaces.server.routes import PREFIXES, Route
from calibrant.net.proxies import proxy_for

DEFAULT_TIMEOUT = 600.0
"""A small run is done within its request."""

_CONNECT_SECONDS = 10
_IDLE_SECONDS = 4  # Under the server's 5, so that no request meets a connection as it is closed.


class Connection:
    def __init__(self, url: str | None, api_key: str | None, timeout: float) -> None:
        self.url = _checked_url(url or os.environ.get("CALIBRANT_SERVER", ""))
        self._key = _checked_key(api_key or os.environ.get("CALIBRANT_API_KEY", ""))
        self._timeout = timeout
        self._proxy = proxy_for(self.url)
        self._sessions: dict[asyncio.AbstractEventLoop, aiohttp.ClientSession] = {}

    async def perform(self, route: Route, fields: Mapping[str, Any]) -> Any:
        request = request_for(route, fields)
        try:
            async with self._session().request(
                route.method,
                URL(f"{self.url}{PREFIXES[0]}/{request.target}", encoded=True),
                data=request.body and io.BytesIO(request.body),
                allow_redirects=False,
                proxy=self._proxy,
            ) as response:
                body = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            failure = UnreachableError(self._explain(error, route))
        else:
            if response.status != 200:
                raise error_from(response.status, body, self.url)
            return output_from(route, body, response.content_type, self.url)
        # Raised out here, unchained: some of aiohttp's errors hold the request's headers.
        raise failure

    async def close(self) -> None:
        if session := self._sessions.pop(asyncio.get_running_loop(), None):
            await session.close()

    def _session(self) -> aiohttp.ClientSession:
        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            self._sessions[loop] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(keepalive_timeout=_IDLE_SECONDS),
                timeout=aiohttp.ClientTimeout(self._timeout, sock_connect=_CONNECT_SECONDS),
                headers={
                    "Authorization": f"Bearer {self._key}",
                    "Content-Type": "application/json",
                },
            )
        return self._sessions[loop]

    def _explain(self, error: Exception, route: Route) -> str:
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            through = " through the proxy" if self._proxy else ""
            return (
                f"The server at {self.url} cannot be reached{through}: {_cause(error)}. "
                "Check the address, and that `calibrant serve` is running there."
            )
        if isinstance(error, TimeoutError):
            what = f"did not answer within {self._timeout:g} seconds"
        else:
            what = f"broke off its reply ({type(error).__name__})"
        is_harmless = route.operation.risk == "read"
        advice = "Try again." if is_harmless else "It may have done the work: look before retrying."
        return f"The server at {self.url} {what}. {advice}"


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientSSLError):
        return "no trusted TLS connection could be made"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "its name is unknown"
    if isinstance(error, aiohttp.ClientConnectorError):
        return os.strerror(error.errno).lower() if error.errno else "the connection failed"
    return "connecting timed out"


def _checked_url(text: str) -> str:
    """A wrong one is never repeated: it may be the key, or hold it."""
    try:
        url = URL(text.strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(
            f"Give the server's address, such as {DEFAULT_URL}, or set CALIBRANT_SERVER.",
            field="server",
        )
    if url.user or url.password or url.query_string or url.fragment:
        raise InputError(
            "The server's address takes no login or query. The key goes in CALIBRANT_API_KEY.",
            field="server",
        )
    base = str(url).rstrip("/")
    return next((base.removesuffix(each) for each in PREFIXES if base.endswith(each)), base)


def _checked_key(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", key := text.strip()):
        problem = "The API key holds characters that no key has" if key else "There is no API key"
        raise UnauthenticatedError(
            f"{problem}. Set CALIBRANT_API_KEY to one that `calibrant keys create` made on the "
            "server's machine.",
            field="apiKey",
        )
    return key
