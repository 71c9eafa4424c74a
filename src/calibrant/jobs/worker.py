"""A worker: it takes queued runs and tasks, takes over from dead workers, and does the chores."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

from dbos import DBOS

from calibrant.errors import ConflictError, StoreError
from calibrant.features.runs.crew import Crew
from calibrant.features.runs.options import DEFAULT_CONCURRENCY
from calibrant.jobs.chores import CHORES
from calibrant.jobs.engine import forget_old_workflows, start_engine, stop_engine
from calibrant.jobs.runs import dispatch
from calibrant.jobs.station import Station
from calibrant.jobs.supplies import in_process_for
from calibrant.jobs.tasks import dispatch_task
from calibrant.store import queue
from calibrant.store.database import Database
from calibrant.store.liveness import new_holder
from calibrant.store.presence import Presence
from calibrant.store.queue import Ticket
from calibrant.store.tasks import TaskTicket, open_task_tickets

logger = logging.getLogger(__name__)

RECONNECT_SECONDS = 10
"""A restart of the database frees every lock. Peers get this long to take theirs again."""


class Worker:
    """Works in background threads for as long as it is entered. A process can have one."""

    def __init__(
        self, database: Database, folder: Path, concurrency: int = DEFAULT_CONCURRENCY
    ) -> None:
        self.id = new_holder()
        self._database = database
        self._folder = folder
        self._concurrency = concurrency
        self._presence = Presence(database, self.id)
        self._dispatched: set[Ticket | TaskTicket] = set()
        self._trust_locks_from = 0.0
        self._closing = threading.Event()
        self._threads: list[threading.Thread] = []
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        if Station.current:
            raise ConflictError("This process has a worker already. Start another process.")
        with ExitStack() as exits:
            self._database.waits_for_room = True
            exits.callback(setattr, self._database, "waits_for_room", False)
            exits.callback(self._presence.close)
            self._presence.renew()
            crew = Crew(self._database, self._folder, self._concurrency, self.id, in_process_for)
            Station.current = Station(self._database, self._folder, crew, self._closing)
            # One by one, and last first: a second Ctrl-C then cuts short one of them, and not
            # those that free the workflows' threads, for which Python would wait for ever.
            exits.callback(Station.current.closed.set)
            exits.callback(setattr, Station, "current", None)
            exits.callback(stop_engine)
            exits.callback(self._wind_down, Station.current)
            start_engine(self._database, self.id)
            self._repeat(self._dispatch, 0.25)
            self._repeat(self._watch_peers, 1)
            self._repeat(partial(queue.tend, self._database), 2)
            self._repeat(forget_old_workflows, 600)
            for chore in CHORES:
                self._repeat(partial(chore.do, self._database), chore.every_seconds)
            self._exits = exits.pop_all()
        logger.info("Worker %s is ready, with %d lanes.", self.id, self._concurrency)
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()
        logger.info("Worker %s has stopped.", self.id)

    def _wind_down(self, station: Station) -> None:
        """Its workflows are left pending. Once its lock is free, another worker recovers them."""
        self._closing.set()
        station.crew.close()
        deadline = time.monotonic() + 10
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        station.wait_until_idle(deadline)

    def _repeat(self, chore: Callable[[], object], every_seconds: float) -> None:
        def repeat() -> None:
            complaint = None
            while not self._closing.is_set():
                try:
                    chore()
                    complaint = None
                except StoreError as error:
                    if complaint != error.message:
                        logger.warning("%s", complaint := error.message)
                except Exception:
                    logger.exception("A chore of the worker failed, and will be tried again.")
                self._closing.wait(every_seconds)

        thread = threading.Thread(target=repeat, name="calibrant-worker", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _dispatch(self) -> None:
        tickets: list[Ticket | TaskTicket] = [*queue.open_tickets(self._database)]
        tickets += open_task_tickets(self._database)
        self._dispatched.intersection_update(tickets)
        for ticket in tickets:
            if ticket not in self._dispatched:
                dispatch(ticket) if isinstance(ticket, Ticket) else dispatch_task(ticket)
                self._dispatched.add(ticket)

    def _watch_peers(self) -> None:
        if self._presence.renew():
            self._trust_locks_from = time.monotonic() + RECONNECT_SECONDS
        if time.monotonic() < self._trust_locks_from:
            return
        for peer, seen_at in self._presence.peers().items():
            with self._presence.succeeding(peer, seen_at) as is_gone:
                if is_gone:
                    queue.fence_out(self._database, peer)
                    if recovered := DBOS.recover_workflows([peer]):
                        logger.info("Took over %d workflows from %s.", len(recovered), peer)
