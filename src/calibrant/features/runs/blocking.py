"""Waiting for a coroutine from plain code, even where a loop is running, as in a notebook."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from calibrant.domain.interrupts import interrupt_deferred

Value = TypeVar("Value")


def wait_for(coroutine: Coroutine[Any, Any, Value]) -> Value:
    """Ctrl-C cancels the coroutine, lets it wind down, and is then raised."""
    if not _loop_is_running():
        return _run_here(coroutine)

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


def _run_here(coroutine: Coroutine[Any, Any, Value]) -> Value:
    """`asyncio.run` cancels on Ctrl-C only where nobody has set a handler of their own."""
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        task = loop.create_task(coroutine)

        def cancel() -> None:
            task.cancel()
            loop.call_soon_threadsafe(lambda: None)  # Wakes the loop.

        try:
            with interrupt_deferred(meanwhile=cancel):
                return loop.run_until_complete(task)
        except KeyboardInterrupt:
            if task.done() and not task.cancelled():
                task.result()  # A failure to wind down is the greater news.
            raise


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
