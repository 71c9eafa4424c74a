"""Requests whose bodies are too large for memory, or that must not be sent twice.

Importing this imports aiohttp.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from typing import IO, Self

import aiohttp
from yarl import URL

from calibrant.domain.disk import no_room
from calibrant.errors import CallError
from calibrant.net.endpoint import Endpoint
from calibrant.net.failures import NotSentError, SentError
from calibrant.net.problems import Problem, RejectedError, read_problem
from calibrant.net.proxies import proxy_for
from calibrant.net.retries import Health, Retries
from calibrant.net.secrets import Redactor
from calibrant.net.transport import open_session

LONGEST_TRANSFER = 3600.0
_CHUNK = 256 * 1024


class UnconfirmedError(CallError):
    """The server may have acted on the request, and did not say so."""


class GoneError(RejectedError):
    """The server has nothing at that address."""


class Transfers:
    """Faults are retried, and reported, by the same rules as in `HttpClient`."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        session, self._session = self._session, None
        if session is not None:
            await session.close()

    async def send(
        self,
        endpoint: Endpoint,
        body: IO[bytes] | None,
        reply: IO[bytes],
        *,
        query: Mapping[str, str] | None = None,
        at_most_once: bool = False,
    ) -> None:
        """Leaves the reply in `reply`, rewound. The endpoint's URL is taken as already encoded.

        With `at_most_once`, a request that may have been served raises `UnconfirmedError`.
        """
        # Whoever waits a day for a server does not take a minute's silence for a wrong address.
        retries = Retries(endpoint, Health(has_answered=True), 0)
        while True:
            try:
                problem = await self._exchange(endpoint, body, reply, query)
            except (NotSentError, SentError) as failure:
                if at_most_once and isinstance(failure, SentError):
                    raise UnconfirmedError(f"The {endpoint.label} failed: {failure}.") from None
                await asyncio.sleep(retries.after_silence(failure))
                continue
            if problem is None:
                return
            said = f"The {endpoint.label} answered {problem}."
            if problem.status in (404, 410):
                raise GoneError(said, problem)
            if at_most_once and (problem.status >= 500 or problem.status in (408, 409)):
                raise UnconfirmedError(said)
            await asyncio.sleep(retries.after_problem(problem))

    async def _exchange(
        self,
        endpoint: Endpoint,
        body: IO[bytes] | None,
        reply: IO[bytes],
        query: Mapping[str, str] | None,
    ) -> Problem | None:
        self._session = self._session or open_session()
        size = {"Content-Length": str(body.seek(0, os.SEEK_END))} if body else {}
        url = URL(endpoint.url, encoded=True)
        reply.seek(0)
        reply.truncate()
        try:
            async with self._session.request(
                endpoint.method,
                url.extend_query(query) if query else url,
                data=_chunks(body) if body else None,
                headers=endpoint.headers | size,
                proxy=proxy_for(endpoint.url),
                timeout=aiohttp.ClientTimeout(
                    total=LONGEST_TRANSFER, sock_connect=15, sock_read=endpoint.limits.timeout
                ),
                allow_redirects=False,
            ) as response:
                async for chunk in response.content.iter_chunked(_CHUNK):
                    reply.write(chunk)
        # aiohttp's own messages can hold a proxy's password.
        except (
            aiohttp.ClientConnectorError,
            aiohttp.ConnectionTimeoutError,
            aiohttp.ClientHttpProxyError,
        ) as error:
            raise NotSentError(f"no connection: {type(error).__name__}") from None
        except (aiohttp.ClientError, OSError, TimeoutError) as error:
            raise no_room(error) or SentError(
                f"the connection was cut: {type(error).__name__}"
            ) from None
        reply.seek(0)
        if 200 <= response.status < 300:
            return None
        text = Redactor(endpoint.secrets).message(reply.read(_CHUNK).decode(errors="replace"))
        return read_problem(response.status, response.headers, text)


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    file.seek(0)
    while chunk := file.read(_CHUNK):
        yield chunk
