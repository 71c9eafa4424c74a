"""Doing what is missing in the tests that a lease covers, in the foreground or in a worker.

A lane makes one call at a time and commits its reply before the next, so a crash can cost at
most one call per lane.
"""

import asyncio
import heapq
import time
from collections import deque
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Sequence,
)
from contextlib import AbstractContextManager, asynccontextmanager
from typing import Any

from calibrant.domain.case import Case
from calibrant.domain.progress import Progress
from calibrant.domain.result import Result
from calibrant.domain.run import RunStatus
from calibrant.errors import CalibrantError, LeaseLostError, RunStoppedError, StoreError
from calibrant.features.runs.job import Job
from calibrant.features.workspaces.caller import Caller
from calibrant.harness.engine import Checkpoint
from calibrant.store.budget import Budget
from calibrant.store.cache import SqlCache
from calibrant.store.lease import Lease
from calibrant.store.liveness import HEARTBEAT_SECONDS, beating, new_holder
from calibrant.store.results import Slot
from calibrant.store.runs import StoredRun

GRACE_SECONDS = 3.0
"""How long a stopping run waits for calls in flight, which are paid for either way."""
FOREGROUND_PATIENCE_SECONDS = 60.0
"""How long a command waits for a store that is away."""
_SAVING_SECONDS = 0.002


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


async def execute(
    caller: Caller,
    work: Sequence[tuple[Job, StoredRun]],
    *,
    concurrency: int,
    cache: SqlCache,
    open_budget: Callable[[], Budget | None],
    before_judging: Callable[[Sequence[ActiveRun]], Awaitable[None]] | None = None,
) -> None:
    """If this task is cancelled, the runs end as `interrupted`, with all finished work kept.

    With `before_judging`, all answers are fetched first, and it is awaited with the leases held.
    """
    runs: list[ActiveRun] = []
    holder, budget = new_holder(), None
    try:
        with heartbeat(lambda: list(runs)):
            for job, stored in work:
                runs.append(_take(caller, job, stored, cache, holder))
            # Only now: the cap of a run that another process holds stays.
            if budget := open_budget():
                budget.holder = holder
            for run in runs:
                await _see_out([run.prepare()], runs)
            if before_judging:
                await _make_pass(caller, runs, concurrency, budget, answers_only=True)
                await before_judging(runs)
            await _make_pass(caller, runs, concurrency, budget, answers_only=False)
    finally:
        _release(caller, runs, budget)


def _release(caller: Caller, runs: Sequence[ActiveRun], budget: Budget | None) -> None:
    try:
        for run in runs:
            try:
                run.release()
            except LeaseLostError as error:
                caller.listener.notice(error.message)
        if budget:
            budget.give_back()
    except StoreError:
        if ids := " ".join(run.stored.run.id for run in runs if not run.stored.trial_of):
            caller.listener.notice(f"`calibrant retry {ids}` goes on from here.")
        raise


def _take(caller: Caller, job: Job, stored: StoredRun, cache: SqlCache, holder: str) -> ActiveRun:
    lease = Lease(caller.workspace.database, stored, job.ledger, cache, holder)
    lease.patience_seconds = FOREGROUND_PATIENCE_SECONDS
    lease.acquire(
        on_wait=lambda name: caller.listener.notice(
            f"Run {stored.run.id} was last held by {name}; checking that it is free."
        )
    )
    return ActiveRun(job, stored, lease)


async def _make_pass(
    caller: Caller,
    runs: Sequence[ActiveRun],
    concurrency: int,
    budget: Budget | None,
    *,
    answers_only: bool,
) -> None:
    for run in runs:
        run.answers_only = answers_only
    turns = [_turns_of(caller, run) for run in runs]
    is_refereed = any(run.job.referee for run in runs)
    missing = _by_position(turns) if is_refereed else _in_rotation(turns)

    async def lane() -> None:
        while True:
            if budget:
                await wait_for_money(budget, runs)
            if (turn := next(missing, None)) is None:
                return
            run, slot = turn
            if run.job.referee is None or await run.job.referee.clears(run, slot):
                await run.fill(slot)

    with caller.listener.watch([run.progress for run in runs]):
        await _see_out([lane() for _ in range(concurrency)], runs)


async def _see_out(work: Iterable[Coroutine[Any, Any, None]], runs: Sequence[ActiveRun]) -> None:
    """If some of it fails or this task is cancelled, the runs stop, and the rest has its grace."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
    finally:
        if not all(task.done() for task in tasks):
            for run in runs:
                run.stop("interrupted")
            await asyncio.wait(tasks)
        # Asking for each keeps asyncio from printing those after the first.
        failures = [task.exception() for task in tasks]
    for failure in filter(None, failures):
        raise failure


async def wait_for_money(budget: Budget, runs: Iterable[ActiveRun]) -> None:
    """Before a test is begun, so that the last money finishes those that `runs` have begun."""
    await budget.wait_for_room()
    # An answer that is being saved has not yet asked for its verdict's money.
    while budget.is_tight and any(run.lease.is_saving for run in runs):
        await asyncio.sleep(_SAVING_SECONDS)
        await budget.wait_for_room()


Turns = Iterator[tuple[ActiveRun, Slot]]


def _turns_of(caller: Caller, run: ActiveRun) -> Turns:
    for slot in caller.workspace.runs.missing(run.stored, run.lease.positions, run.lease.attempt):
        if run.ending:
            return
        yield run, slot


def _in_rotation(turns: Sequence[Turns]) -> Turns:
    """The runs advance together, so that any that stop early still have tests in common."""
    waiting = deque(turns)
    while waiting:
        if turn := next(waiting[0], None):
            waiting.rotate(-1)
            yield turn
        else:
            waiting.popleft()


def _by_position(turns: Sequence[Turns]) -> Turns:
    """A referee holds back the run that is ahead, so the one behind must get the next lane."""
    return heapq.merge(*turns, key=lambda turn: turn[1].position)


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
