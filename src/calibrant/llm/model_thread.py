"""The one thread on which local models run.

One batch already uses every core, so more threads would only add memory. It is a daemon, which
the standard executors' threads are not: a stalled download must not keep the process alive.
"""

import asyncio
import atexit
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_SECONDS_TO_FINISH = 3.0

_jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
_starting = threading.Lock()
_working = threading.Lock()
_thread: threading.Thread | None = None


async def in_model_thread(job: Callable[[], T]) -> T:
    """Jobs run one at a time, in order. One that is cancelled before its turn never runs."""
    global _thread
    with _starting:
        if _thread is None or not _thread.is_alive():
            _thread = threading.Thread(target=_work, name="calibrant-local-models", daemon=True)
            _thread.start()
    outcome: Future[T] = Future()
    _jobs.put((job, outcome))
    return await asyncio.wrap_future(outcome)


def _work() -> None:
    while True:
        job, outcome = _jobs.get()
        with _working:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(job())
                except BaseException as error:
                    outcome.set_exception(error)


@atexit.register
def _let_batch_end() -> None:
    """PyTorch aborts the process if a batch ends while the interpreter is shutting down."""
    _working.acquire(timeout=_SECONDS_TO_FINISH)
