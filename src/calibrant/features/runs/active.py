"""A run that this process holds, wholly in the foreground or in part in a worker.

A lane makes one call at a time and commits its reply before the next, so a crash can cost at
most one call per lane.
"""

import asyncio
import time
from collections.abc import (
    AsyncIterator,
    Callable,
    Coroutine,
    Iterable,
)
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from typing import Any, TypeVar

from calibrant.domain.case import Case
from calibrant.domain.progress import Progress
from calibrant.domain.result import Result
from calibrant.domain.run import RunStatus
from calibrant.errors import CalibrantError, RunStoppedError, StoreError
from calibrant.features.runs.job import Job
from calibrant.harness.engine import Checkpoint
from calibrant.store.budget import Budget
from calibrant.store.lease import Lease
from calibrant.store.ledger import RunLedger
from calibrant.store.liveness import HEARTBEAT_SECONDS, beating
from calibrant.store.results import Slot
from calibrant.store.runs import StoredRun

GRACE_SECONDS = 3.0
"""How long a stopping run waits for calls in flight, which are paid for either way."""
_SAVING_SECONDS = 0.002

Value = TypeVar("Value")


class ActiveRun:
    """The part of a run that one lease covers."""

    def __init__(self, job: Job, stored: StoredRun, lease: Lease) -> None:
        self.job = job
        self.stored = stored
        self.lease = lease
        self.meter = job.meter_for(stored)
        self.answers_only = False
        """Fetch answers and free scores only, leaving results that need a judge pending."""
        self.ending: tuple[RunStatus, str | None] | None = None
        self.cut_short: tuple[RunStatus, str] | None = None
        """How it is to end, once its referee has passed over a test. Calls in flight go on."""
        self._deadlines: set[asyncio.Timeout] = set()
        job.harness.release = stored.run.release
        total, earlier = stored.run.test_count * stored.run.repeats, lease.earlier
        self.progress = Progress(
            job.name, total, earlier.done, earlier.scored, earlier.score_sum, lease.cost_usd
        )

    async def prepare(self) -> None:
        if self.ending:
            return
        since = time.monotonic()
        try:
            async with self.until_stopped():
                while True:
                    try:
                        await self.job.prepare()
                        break
                    except StoreError as error:
                        await self.lease.wait_out(error, since)
        except CalibrantError as error:
            self.stop_for(error)
        except TimeoutError:
            pass
        self.progress.cost_usd = self.lease.cost_usd

    async def fill(self, slot: Slot) -> None:
        try:
            async with self.until_stopped():
                result = await self._evaluate_through_outages(*slot)
            await self.lease.save(slot.position, result)
        except RunStoppedError as error:
            self.stop_for(error)
        except TimeoutError:
            pass  # The grace ran out. The test stays missing.
        else:
            self._count(result)
            self.meter.finished(result)

    def stop(self, status: RunStatus, reason: str | None = None) -> None:
        self.job.ledger.is_closed = True
        self._wind_down(status, reason)

    def stop_for(self, error: CalibrantError) -> None:
        self.job.stopped_by = self.job.stopped_by or error
        self.stop("stopped", error.message)

    def release(self) -> None:
        self.meter.flush()
        if self.progress.done == self.progress.total:
            self.lease.release("completed", None)
        else:
            self.lease.release(*(self.ending or self.cut_short or ("interrupted", None)))

    @asynccontextmanager
    async def until_stopped(self) -> AsyncIterator[None]:
        """Raises `TimeoutError` if the run has stopped and its grace has run out."""
        async with asyncio.timeout(None) as deadline:
            self._deadlines.add(deadline)
            try:
                yield
            finally:
                self._deadlines.remove(deadline)

    def _wind_down(self, status: RunStatus, reason: str | None) -> None:
        if self.ending:
            return
        self.ending = status, reason
        self.lease.patience_seconds = GRACE_SECONDS
        latest = asyncio.get_running_loop().time() + GRACE_SECONDS
        for deadline in self._deadlines:
            deadline.reschedule(latest)

    async def _evaluate_through_outages(self, position: int, case: Case, earlier: Result) -> Result:
        """The cache, the budget and the limiter are in the store, and are asked before a call."""

        async def checkpoint(result: Result) -> None:
            nonlocal earlier
            earlier = result
            await self.lease.save(position, result)

        since = None
        while True:
            try:
                return await self._evaluate(case, earlier, checkpoint)
            except StoreError as error:
                since = since or time.monotonic()
                await self.lease.wait_out(error, since)

    async def _evaluate(self, case: Case, earlier: Result, save: Checkpoint) -> Result:
        answers = self.job.answer_cache if earlier.answer is None else None
        if answers and (kept := answers.get(case, earlier.repeat)):
            answers, earlier = None, Result(repeat=earlier.repeat, answer=kept)
        result = await self.job.harness.evaluate(
            case, earlier, save, answers_only=self.answers_only
        )
        if answers and result.answer:
            answers.put(case, result.answer)
        return result

    def _count(self, result: Result) -> None:
        progress = self.progress
        progress.done += result.status != "pending"
        progress.cost_usd = self.lease.cost_usd
        if result.score is not None:
            progress.scored += 1
            progress.score_sum += result.score


async def wait_for_money(budget: Budget, runs: Iterable[ActiveRun]) -> None:
    """Before a test is begun, so that the last money finishes those that `runs` have begun."""
    await budget.wait_for_room()
    # An answer that is being saved has not yet asked for its verdict's money.
    while budget.is_tight and any(run.lease.is_saving for run in runs):
        await asyncio.sleep(_SAVING_SECONDS)
        await budget.wait_for_room()


async def with_grace(work: Coroutine[Any, Any, Value], ledger: RunLedger) -> Value:
    """For calls outside a run. If this task is cancelled, those in flight may still land."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        ledger.is_closed = True
        with suppress(TimeoutError, CalibrantError):
            await asyncio.wait_for(task, GRACE_SECONDS)
        raise


def heartbeat(active: Callable[[], Iterable[ActiveRun]]) -> AbstractContextManager[None]:
    loop = asyncio.get_running_loop()

    def beat() -> None:
        for run in active():
            try:
                if stopping := run.lease.beat():
                    loop.call_soon_threadsafe(run.stop, stopping)
            except RunStoppedError as error:
                if not (isinstance(error, StoreError) and error.is_passing):
                    loop.call_soon_threadsafe(run.stop_for, error)

    return beating(beat, HEARTBEAT_SECONDS)
