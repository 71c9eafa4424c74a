"""Waiting for a coroutine from plain code, even where a loop is running, as in a notebook."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

Value = TypeVar("Value")


def wait_for(coroutine: Coroutine[Any, Any, Value]) -> Value:
    """Ctrl-C cancels the coroutine, lets it wind down, and is then raised."""
    if not _loop_is_running():
        return asyncio.run(coroutine)

    started: Future[asyncio.Task[Value]] = Future()

    async def announce_and_run() -> Value:
        task = asyncio.ensure_future(coroutine)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1, "calibrant") as thread:
        try:
            return thread.submit(asyncio.run, announce_and_run()).result()
        except KeyboardInterrupt:
            task = started.result()
            with suppress(RuntimeError):  # Its loop has closed: it finished meanwhile.
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
