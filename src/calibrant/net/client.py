"""Sending a request until it is answered, or cannot be."""

import asyncio
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from calibrant.net.channel import Channel, Query, Response
from calibrant.net.endpoint import Endpoint
from calibrant.net.failures import NotSentError, SentError
from calibrant.net.limiter import Limiter, LocalLimiter
from calibrant.net.problems import Problem, read_problem
from calibrant.net.retries import Health, Retries
from calibrant.net.secrets import public_url

if TYPE_CHECKING:
    from calibrant.net.guard import Guard


class Meter(Protocol):
    """Told of each try of a paid call. The try that succeeds is left for the caller to settle."""

    async def reserve(self) -> None: ...

    def release(self, *, maybe_billed: bool) -> None: ...


class Reply(NamedTuple):
    body: bytes
    """With the endpoint's keys masked."""
    latency_ms: float
    """Of the try that succeeded, without the waits for money, rate limits and retries."""


class HttpClient:
    """Connections to each endpoint, opened by the first requests to it."""

    def __init__(self, limiter: Limiter | None = None, *, guard: "Guard | None" = None) -> None:
        """With a guard, it connects only where that allows, and never through a proxy."""
        self._guard = guard
        self._limiter = limiter or LocalLimiter()
        self._channels: dict[Endpoint, tuple[Channel, Health]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """A later request opens them again."""
        channels, self._channels = self._channels, {}
        for channel, _ in channels.values():
            await channel.close()

    async def send(
        self,
        endpoint: Endpoint,
        body: bytes | None,
        *,
        query: Query | None = None,
        meter: Meter | None = None,
    ) -> Reply:
        """Raises `CallError` if this request cannot succeed, `RunStoppedError` if none can."""
        channel, health = self._channels.get(endpoint) or self._open_channel(endpoint)
        successes_at_start = health.successes
        retries = None
        while True:
            outcome = await self._try(endpoint, channel, body, query, meter)
            if isinstance(outcome, Reply):
                health.note_success()
                return outcome
            retries = retries or Retries(endpoint, health, successes_at_start)
            if not isinstance(outcome, Problem):
                await asyncio.sleep(retries.after_silence(outcome))
            elif outcome.status == 429:
                self._limiter.pause(endpoint.address, retries.after_problem(outcome))
            else:
                await asyncio.sleep(retries.after_problem(outcome))

    async def _try(
        self,
        endpoint: Endpoint,
        channel: Channel,
        body: bytes | None,
        query: Query | None,
        meter: Meter | None,
    ) -> Reply | Problem | NotSentError | SentError:
        # Reserving comes first: calls that had waited for money would otherwise leave in a burst.
        if meter:
            await meter.reserve()
        maybe_billed = succeeded = False
        try:
            await self._limiter.acquire(endpoint.address, endpoint.limits.rpm)
            maybe_billed = True
            started = perf_counter()
            response = await channel.exchange(body, query)
            maybe_billed = succeeded = 200 <= response.status < 300
            if not succeeded:
                return _problem(response, channel)
            return Reply(response.body, (perf_counter() - started) * 1000)
        except (NotSentError, SentError) as failure:
            maybe_billed = isinstance(failure, SentError)
            return failure
        finally:
            if meter and not succeeded:
                meter.release(maybe_billed=maybe_billed)

    def _open_channel(self, endpoint: Endpoint) -> tuple[Channel, Health]:
        from calibrant.net.direct import DirectChannel

        channel: Channel | None = None if self._guard else DirectChannel.to(endpoint)
        if channel is None:
            from calibrant.net.transport import SessionChannel

            channel = SessionChannel(endpoint, self._guard)
        opened = self._channels[endpoint] = channel, Health()
        return opened


def _problem(response: Response, channel: Channel) -> Problem:
    if response.status < 400:
        text = f"moved to {public_url(response.headers.get('location', 'another address'))}"
    else:
        text = response.body.decode(errors="replace")
    return read_problem(response.status, response.headers, channel.redactor.message(text))
