"""Calling a user's function, sync or async, from the event loop."""

import asyncio
import contextvars
import inspect
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

_Outcome = tuple[Any, BaseException | None]
_Job = tuple[Callable[[], Any], "asyncio.Future[_Outcome]"]
_idle_threads: list[SimpleQueue[_Job]] = []

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_threads.clear)


async def call_user_code(function: Callable[..., Any], *args: Any) -> Any:
    """Call a sync or async function without blocking the event loop; raises what it raises.

    A sync one runs on a daemon thread. A standard executor would cap the concurrency, and
    would wait at exit for a call that hangs.
    """
    if inspect.iscoroutinefunction(function):
        return await function(*args)
    try:
        jobs = _idle_threads.pop()
    except IndexError:
        jobs = SimpleQueue()
        threading.Thread(target=_work, args=(jobs,), name="calibrant-user", daemon=True).start()
    future: asyncio.Future[_Outcome] = asyncio.get_running_loop().create_future()
    context = contextvars.copy_context()
    jobs.put((lambda: context.run(function, *args), future))
    value, error = await future
    if error is not None:
        raise error
    return await value if inspect.isawaitable(value) else value


def _work(jobs: SimpleQueue[_Job]) -> None:
    while True:
        call, future = jobs.get()
        outcome: _Outcome
        try:
            outcome = call(), None
        except BaseException as error:
            outcome = None, error
        _idle_threads.append(jobs)
        with suppress(RuntimeError):  # The loop has closed: nobody waits for this any more.
            future.get_loop().call_soon_threadsafe(_deliver, future, outcome)
        del call, future, outcome


def _deliver(future: "asyncio.Future[_Outcome]", outcome: _Outcome) -> None:
    if not future.done():
        future.set_result(outcome)
    elif inspect.iscoroutine(outcome[0]):
        outcome[0].close()
