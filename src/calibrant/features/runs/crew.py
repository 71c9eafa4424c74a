"""A worker's lanes: a fixed number of tests in flight, drawn from whatever chunks it has."""

import asyncio
import logging
import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from calibrant.domain.disk import no_room
from calibrant.domain.run import RunStatus
from calibrant.errors import CalibrantError, LeaseLostError, StoreError
from calibrant.features.runs.active import ActiveRun, heartbeat, wait_for_money
from calibrant.features.runs.assignment import Assignment, Supplies, run_of
from calibrant.features.runs.lanes import Lanes
from calibrant.store import queue
from calibrant.store.database import Database
from calibrant.store.lease import RETRY_SECONDS, Lease
from calibrant.store.limiter import SqlLimiter
from calibrant.store.liveness import HEARTBEAT_SECONDS
from calibrant.store.queue import Ticket
from calibrant.store.results import Slot

logger = logging.getLogger(__name__)

TESTS_IN_HAND_PER_LANE = 3
"""Below this a worker asks for another chunk, so that it is there before a lane is free."""
_READ_AT_ONCE = 250
IDLE_SECONDS = 30
"""How long a run's job is kept after its last chunk here."""


class Chunk(NamedTuple):
    ticket: Ticket
    start: int
    stop: int
    answers_only: bool = False


@dataclass
class Receipt:
    has_room: threading.Event = field(default_factory=threading.Event)
    """Set once the crew could do with the next chunk."""
    done: Future[None] = field(default_factory=Future)


class _ActiveChunk(ActiveRun):
    def __init__(self, assignment: Assignment, lease: Lease, answers_only: bool) -> None:
        super().__init__(assignment.job, assignment.stored, lease)
        self.answers_only = answers_only
        self.in_hand: deque[Slot] = deque()
        """The next of its tests that are not begun."""
        self._unread = lease.positions
        self._runs = assignment.caller.workspace.runs

    async def top_up(self, count: int) -> None:
        """A part at a time, since a refereed run is one chunk however many its tests."""
        while self._unread and len(self.in_hand) < count:
            self.in_hand += await self.lease.patiently(self._read_part)
            self._unread = self._unread[_READ_AT_ONCE:]

    def _read_part(self) -> list[Slot]:
        part = self._unread[:_READ_AT_ONCE]
        return list(self._runs.missing(self.stored, part, self.stored.attempt))

    def stop(self, status: RunStatus, reason: str | None = None) -> None:
        if status != "interrupted" and not self.ending:
            with suppress(StoreError):  # It is said again when the chunk is released.
                self.lease.stop_run(status, reason)
        super().stop(status, reason)

    def stop_for(self, error: CalibrantError) -> None:
        if isinstance(error, LeaseLostError):
            self._wind_down("interrupted", None)  # The run, and its other chunks, go on.
        else:
            super().stop_for(error)


@dataclass
class _Shift:
    """What this worker has of one run."""

    ticket: Ticket
    assignment: Assignment
    most_lanes: int
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held by the chunk whose tests are being begun, so that the run goes in order."""
    is_prepared: bool = False
    chunks: list[_ActiveChunk] = field(default_factory=list)
    idle_since: float = 0


class Crew:
    """Its event loop has a thread of its own. Its public methods are for other threads."""

    def __init__(
        self, database: Database, folder: Path, concurrency: int, holder: str, supplies: Supplies
    ) -> None:
        self._database = database
        self._folder = folder
        self._concurrency = concurrency
        self._enough_in_hand = concurrency * TESTS_IN_HAND_PER_LANE
        self._holder = holder
        self._supplies = supplies
        self._limiter = SqlLimiter(database)
        self._lanes = Lanes(concurrency)
        self._shifts: dict[Ticket, _Shift] = {}
        self._receipts: dict[Chunk, Receipt] = {}
        self._wanting_room: list[Receipt] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._closing = asyncio.Event()
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._thread = threading.Thread(target=self._work, name="calibrant-crew", daemon=True)
        self._thread.start()

    def submit(self, chunk: Chunk) -> Receipt:
        """A chunk that is in hand already is not begun again."""
        new = Receipt()
        receipt = self._receipts.setdefault(chunk, new)
        if receipt is new:
            with suppress(RuntimeError):  # The loop has closed, and the chunk will be handed on.
                self._loop.call_soon_threadsafe(self._start, chunk, receipt)
        return receipt

    def forget(self, chunk: Chunk) -> None:
        self._receipts.pop(chunk, None)

    def backlog(self) -> list[str]:
        """The run's id for each chunk that has tests still to begin."""
        return [active.stored.run.id for active in self._chunks() if active.in_hand]

    def close(self) -> None:
        """Calls in flight get their grace, and all that is finished is stored."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _chunks(self) -> list[_ActiveChunk]:
        """It goes through copies, so that any thread may ask."""
        return [active for shift in self._shifts.copy().values() for active in shift.chunks.copy()]

    def _work(self) -> None:
        with self._runner:
            self._runner.run(self._serve())

    async def _serve(self) -> None:
        with heartbeat(self._chunks):
            while not self._closing.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), HEARTBEAT_SECONDS)
                await self._tidy()
            for active in self._chunks():
                active.stop("interrupted")
            if self._tasks:
                await asyncio.wait(self._tasks)
        for shift in self._shifts.values():
            await shift.assignment.close()

    async def _tidy(self) -> None:
        for ticket, shift in list(self._shifts.items()):
            if shift.chunks and (budget := shift.assignment.budget):
                with suppress(StoreError):
                    budget.give_back()  # Another worker may be waiting for it.
            elif not shift.chunks and time.monotonic() - shift.idle_since > IDLE_SECONDS:
                await self._shifts.pop(ticket).assignment.close()

    def _start(self, chunk: Chunk, receipt: Receipt) -> None:
        if self._closing.is_set():
            return
        task = asyncio.create_task(self._see_through(chunk, receipt))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _see_through(self, chunk: Chunk, receipt: Receipt) -> None:
        ending: tuple[RunStatus, str] | None = None
        while not self._closing.is_set():
            try:
                if ending:
                    queue.stop(self._database, chunk.ticket, *ending)
                else:
                    await self._do(chunk, receipt)
                break
            except Exception as error:
                if isinstance(error, StoreError) and error.is_passing:
                    await asyncio.sleep(RETRY_SECONDS)
                elif ending:
                    logger.exception("Run %s could not be stopped.", chunk.ticket.run_id)
                    break
                else:
                    ending = ending_for(error, chunk.ticket.run_id)
        receipt.has_room.set()
        receipt.done.set_result(None)

    async def _do(self, chunk: Chunk, receipt: Receipt) -> None:
        if (shift := self._shift_for(chunk.ticket)) is None:
            return
        assignment = shift.assignment
        ledger, cache = assignment.job.ledger, assignment.launch.cache
        lease = Lease(self._database, assignment.stored, ledger, cache, self._holder)
        if not lease.acquire_chunk(range(chunk.start, chunk.stop)):
            return
        active = _ActiveChunk(assignment, lease, chunk.answers_only)
        shift.chunks.append(active)
        try:
            await active.top_up(self._enough_in_hand)
            self._wanting_room.append(receipt)
            self._offer_room()
            await self._fill(shift, active)
        except Exception as error:
            active.stop(*ending_for(error, chunk.ticket.run_id))
        finally:
            active.in_hand.clear()
            self._offer_room()
            try:
                await lease.patiently(lambda: self._release(shift, active))
            finally:
                shift.chunks.remove(active)
                shift.idle_since = time.monotonic()

    async def _fill(self, shift: _Shift, active: _ActiveChunk) -> None:
        async def fill(slot: Slot) -> None:
            try:
                await active.fill(slot)
            except Exception as error:
                active.stop(*ending_for(error, shift.assignment.stored.run.id))
            finally:
                self._lanes.free(shift.ticket)

        async with asyncio.TaskGroup() as group:
            with suppress(TimeoutError):
                async with active.until_stopped(), shift.turn:
                    if not shift.is_prepared:
                        await active.prepare()
                        shift.is_prepared = not active.ending
                    while await self._has_next(active) and await self._take_lane(shift, active):
                        group.create_task(fill(active.in_hand.popleft()))
                        self._offer_room()

    async def _has_next(self, active: _ActiveChunk) -> bool:
        """Asked with no lane held: a referee may be waiting for another run that needs one."""
        referee, in_hand = active.job.referee, active.in_hand
        while not active.ending:
            await active.top_up(self._enough_in_hand + 1)
            if not in_hand or not referee or await referee.clears(active, in_hand[0]):
                return bool(in_hand)
            in_hand.popleft()
        return False

    async def _take_lane(self, shift: _Shift, active: _ActiveChunk) -> bool:
        await self._lanes.take(shift.ticket, shift.most_lanes)
        may_begin = False
        try:
            if budget := shift.assignment.budget:
                await asyncio.sleep(0)  # The test begun last asks for its money first.
                await wait_for_money(budget, shift.chunks)
            may_begin = not active.ending
        finally:
            if not may_begin:
                self._lanes.free(shift.ticket)
        return may_begin

    def _release(self, shift: _Shift, active: _ActiveChunk) -> None:
        active.meter.flush()
        if budget := shift.assignment.budget:
            budget.give_back()  # First, since the last lease to go may release the escrow.
        if (ending := active.ending or active.cut_short) and ending[0] != "interrupted":
            active.lease.stop_run(*ending)
        with suppress(LeaseLostError):
            active.lease.release_chunk()

    def _offer_room(self) -> None:
        if not self._wanting_room:
            return
        if sum(len(active.in_hand) for active in self._chunks()) < self._enough_in_hand:
            while self._wanting_room:
                self._wanting_room.pop().has_room.set()

    def _shift_for(self, ticket: Ticket) -> _Shift | None:
        if ticket not in self._shifts:
            if (found := run_of(self._database, self._folder, ticket)) is None:
                return None
            assignment = Assignment(*found, self._supplies(*found), self._holder, self._limiter)
            options = assignment.options
            is_limited = "concurrency" in options.model_fields_set
            lanes = options.concurrency if is_limited else self._concurrency
            self._shifts[ticket] = _Shift(ticket, assignment, lanes, idle_since=time.monotonic())
        return self._shifts[ticket]


def ending_for(error: Exception, run_id: str) -> tuple[RunStatus, str]:
    if isinstance(foreseen := no_room(error) or error, CalibrantError):
        return "stopped", foreseen.message
    logger.error("Run %s met an unforeseen failure.", run_id, exc_info=error)
    return "failed", f"A worker met an unforeseen {type(error).__name__}; its log has more."
