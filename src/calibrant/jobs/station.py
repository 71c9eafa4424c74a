"""What workflows know of the worker that runs them. DBOS is one to a process, and so is this."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from calibrant.errors import StoreError
from calibrant.features.runs.active import GRACE_SECONDS
from calibrant.features.runs.crew import Crew, ending_for
from calibrant.store import queue
from calibrant.store.database import Database
from calibrant.store.queue import Ticket

Value = TypeVar("Value")


class HandedOn(BaseException):
    """Leaves a step without an outcome, so that whoever recovers its workflow does it again.

    DBOS would record any `Exception` as the step's result.
    """


@dataclass
class Station:
    database: Database
    folder: Path
    crew: Crew
    closing: threading.Event = field(default_factory=threading.Event)
    closed: threading.Event = field(default_factory=threading.Event)

    _at_work: set[threading.Thread] = field(default_factory=set)

    current: ClassVar["Station | None"] = None

    def pause(self, seconds: float) -> None:
        """How a step waits. It raises `HandedOn` if the worker is stopping."""
        if self.closing.wait(seconds):
            # A step that left earlier would make room for the queue to start another here.
            self._at_work.discard(threading.current_thread())
            self.closed.wait()
            raise HandedOn

    def hand_on_if_closing(self) -> None:
        self.pause(0)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Around work that a stopping worker gives time to put its things away."""
        self._at_work.add(threading.current_thread())
        try:
            yield
        finally:
            self._at_work.discard(threading.current_thread())

    def wait_until_idle(self, deadline: float) -> None:
        while self._at_work and time.monotonic() < deadline:
            time.sleep(0.05)

    def carry_out(self, work: Coroutine[Any, Any, Value]) -> Value:
        """How a step awaits. Once the worker is stopping, the work has a call's grace to end."""

        async def until_closing() -> asyncio.Task[Value]:
            task = asyncio.create_task(work)
            while not (task.done() or self.closing.is_set()):
                await asyncio.wait([task], timeout=0.2)
            await asyncio.wait([task], timeout=GRACE_SECONDS)
            return task

        task = asyncio.run(until_closing())  # It cancels what is left.
        if task.cancelled():
            self.hand_on_if_closing()
        return task.result()

    def patiently(self, action: Callable[[], Value]) -> Value:
        """Does it again and again while the store is away."""
        while True:
            try:
                return action()
            except StoreError as error:
                if not error.is_passing:
                    raise
            self.pause(0.5)


def station() -> Station:
    if Station.current is None:
        raise HandedOn
    return Station.current


@contextmanager
def stopping_on_error(ticket: Ticket) -> Iterator[None]:
    """An error ends the run. Use it within a step too: what DBOS records of one is not whole."""
    try:
        yield
    except Exception as error:
        here = station()
        here.hand_on_if_closing()
        ending = ending_for(error, ticket.run_id)
        here.patiently(lambda: queue.stop(here.database, ticket, *ending))
