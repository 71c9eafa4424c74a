"""`AsyncClient`, and `Client`, which waits for it."""

import asyncio
import os
import threading
import time
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Mapping
from typing import Any, ParamSpec, Protocol, Self, TypeVar

from calibrant.domain.findings import RunSummary
from calibrant.domain.run import UNDER_WAY
from calibrant.errors import StoreError, UnreachableError
from calibrant.interfaces.client.connection import DEFAULT_TIMEOUT, Connection
from calibrant.interfaces.client.methods import AsyncMethods, Methods
from calibrant.interfaces.server.routes import Route

OUTAGE_SECONDS = 120.0
"""A run outlives a restart of the server or its database, so waiting for one does too."""
_LONGEST_PAUSE = 2.0


class Paged(Protocol):
    @property
    def next_start(self) -> int | None: ...


Fields = ParamSpec("Fields")
Page = TypeVar("Page", bound=Paged)
Value = TypeVar("Value")


class AsyncClient(AsyncMethods):
    """A Calibrant server, by default that of CALIBRANT_SERVER and CALIBRANT_API_KEY.

    `timeout` is how many seconds one request may take. Use `async with`, or `close` it.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self._connection = Connection(url, api_key, timeout)
        self.url = self._connection.url

    def __repr__(self) -> str:
        return f"AsyncClient({self.url!r})"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._connection.close()

    async def pages(
        self,
        method: Callable[Fields, Awaitable[Page]],
        /,
        *arguments: Fields.args,
        **keywords: Fields.kwargs,
    ) -> AsyncIterator[Page]:
        """Each page of a list in turn: `client.pages(client.list_results, run_id)`."""
        while True:
            yield (page := await method(*arguments, **keywords))
            if page.next_start is None:
                return
            keywords["start"] = page.next_start

    async def wait_for_run(
        self,
        run: str,
        *,
        timeout: float | None = None,
        on_progress: Callable[[RunSummary], object] | None = None,
    ) -> RunSummary:
        """The run once it has ended, in whatever way. After `timeout` seconds, `TimeoutError`."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        heard_at, pause = None, 0.05
        while True:
            try:
                summary = await self.get_run(run)
            except (UnreachableError, StoreError):
                if heard_at is None or time.monotonic() - heard_at > OUTAGE_SECONDS:
                    raise
            else:
                run, heard_at = summary.id, time.monotonic()  # `last` may soon mean another.
                if on_progress:
                    on_progress(summary)
                if summary.status not in UNDER_WAY:
                    return summary
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"Run {run} has not ended after {timeout} seconds. It goes on.")
            await asyncio.sleep(min(pause, left))
            pause = min(1.5 * pause, _LONGEST_PAUSE)

    async def _perform(self, route: Route, fields: Mapping[str, Any]) -> Any:
        return await self._connection.perform(route, fields)


class Client(Methods):
    """A Calibrant server, by default that of CALIBRANT_SERVER and CALIBRANT_API_KEY.

    `timeout` is how many seconds one request may take. Threads may share a client.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self._client = AsyncClient(url, api_key, timeout=timeout)
        self.url = self._client.url
        self._thread: _LoopThread | None = None
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Also done when the client is dropped. Using it again reconnects."""
        with self._lock:
            thread, self._thread = self._thread, None
        if thread:
            thread.stop()

    def pages(
        self, method: Callable[Fields, Page], /, *arguments: Fields.args, **keywords: Fields.kwargs
    ) -> Iterator[Page]:
        """Each page of a list in turn: `client.pages(client.list_results, run_id)`."""
        while True:
            yield (page := method(*arguments, **keywords))
            if page.next_start is None:
                return
            keywords["start"] = page.next_start

    def wait_for_run(
        self,
        run: str,
        *,
        timeout: float | None = None,
        on_progress: Callable[[RunSummary], object] | None = None,
    ) -> RunSummary:
        """The run once it has ended, in whatever way. After `timeout` seconds, `TimeoutError`."""
        return self._wait(self._client.wait_for_run(run, timeout=timeout, on_progress=on_progress))

    def _perform(self, route: Route, fields: Mapping[str, Any]) -> Any:
        return self._wait(self._client._perform(route, fields))

    def _wait(self, coroutine: Coroutine[Any, Any, Value]) -> Value:
        with self._lock:
            if self._thread is None or not self._thread.is_alive():  # As after a fork.
                self._thread = _LoopThread(self._client)
                weakref.finalize(self, self._thread.stop)
                self._thread.start()
            thread = self._thread
        if thread is threading.current_thread():
            coroutine.close()
            raise RuntimeError("`on_progress` cannot call the client that is waiting. Use another.")
        future = asyncio.run_coroutine_threadsafe(coroutine, thread.loop)
        try:
            return future.result()
        finally:
            future.cancel()


class _LoopThread(threading.Thread):
    """A loop of its own keeps connections between calls, and leaves a notebook's loop alone."""

    def __init__(self, client: AsyncClient) -> None:
        super().__init__(name="calibrant-client", daemon=True)
        self.loop = asyncio.new_event_loop()
        self._client = client
        self._stopping = asyncio.Event()
        self._process = os.getpid()

    def run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.run(self._stopping.wait())
            runner.run(self._client.close())

    def stop(self) -> None:
        if self._process == os.getpid() and not self._stopping.is_set():
            self.loop.call_soon_threadsafe(self._stopping.set)
            if self is not threading.current_thread():
                self.join()
