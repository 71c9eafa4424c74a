"""Doing what is missing in some runs, with one pool of workers.

A worker makes one call at a time and commits its reply before the next, so a crash can cost at
most one call per worker.
"""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import partial

from calibrant.domain.case import Case
from calibrant.domain.progress import Progress
from calibrant.domain.result import Result
from calibrant.domain.run import RunStatus
from calibrant.errors import CalibrantError, LeaseLostError, RunStoppedError
from calibrant.features.runs.job import Job
from calibrant.features.workspaces.caller import Caller
from calibrant.store.budget import Budget
from calibrant.store.cache import SqlCache
from calibrant.store.lease import Lease
from calibrant.store.liveness import HEARTBEAT_SECONDS
from calibrant.store.results import Slot
from calibrant.store.runs import StoredRun

GRACE_SECONDS = 3.0
"""How long a stopping run waits for calls in flight, which are paid for either way."""


class ActiveRun:
    def __init__(self, caller: Caller, job: Job, stored: StoredRun, cache: SqlCache) -> None:
        self.lease = Lease(caller.workspace.database, stored, job.ledger, cache)
        self.lease.acquire(
            on_wait=lambda holder: caller.listener.notice(
                f"Run {stored.run.id} was last held by process {holder}; checking that it is gone."
            )
        )
        self._job = job
        job.harness.release = stored.run.release
        self._slots = caller.workspace.runs.slots(stored)
        self._ending: tuple[RunStatus, str | None] | None = None
        self._deadlines: set[asyncio.Timeout] = set()
        tally = caller.workspace.runs.tally(stored)
        total = stored.run.test_count * stored.run.repeats
        self.progress = Progress(job.name, total, *tally, self.lease.cost_usd)

    def next_missing(self) -> Slot | None:
        if self._ending:
            return None
        return next((slot for slot in self._slots if slot.result.is_missing_work), None)

    async def prepare(self) -> None:
        if self._ending:
            return
        try:
            async with self._until_stopped():
                await self._job.prepare()
        except CalibrantError as error:
            self.stop("stopped", error.message)
        except TimeoutError:
            pass
        self.progress.cost_usd = self.lease.cost_usd

    async def fill(self, slot: Slot) -> None:
        try:
            async with self._until_stopped():
                result = await self._evaluate(*slot)
            await self.lease.save(slot.position, result)
        except RunStoppedError as error:
            self.stop("stopped", error.message)
        except TimeoutError:
            pass  # The grace ran out. The test stays missing.
        else:
            self._count(result)

    def stop(self, status: RunStatus, reason: str | None = None) -> None:
        if self._ending:
            return
        self._ending = status, reason
        self._job.ledger.is_closed = True
        latest = asyncio.get_running_loop().time() + GRACE_SECONDS
        for deadline in self._deadlines:
            deadline.reschedule(latest)

    def release(self) -> None:
        if self.progress.done == self.progress.total:
            self.lease.release("completed", None)
        else:
            self.lease.release(*(self._ending or ("interrupted", None)))

    @asynccontextmanager
    async def _until_stopped(self) -> AsyncIterator[None]:
        """Raises `TimeoutError` if the run has stopped and its grace has run out."""
        async with asyncio.timeout(None) as deadline:
            self._deadlines.add(deadline)
            try:
                yield
            finally:
                self._deadlines.remove(deadline)

    async def _evaluate(self, position: int, case: Case, earlier: Result) -> Result:
        harness, answers = self._job.harness, self._job.answer_cache
        save = partial(self.lease.save, position)
        if answers is None or earlier.answer is not None:
            return await harness.evaluate(case, earlier, save)
        if kept := answers.get(case, earlier.repeat):
            return await harness.evaluate(case, Result(repeat=earlier.repeat, answer=kept), save)
        result = await harness.evaluate(case, earlier, save)
        if result.answer:
            answers.put(case, result.answer)
        return result

    def _count(self, result: Result) -> None:
        progress = self.progress
        progress.done += 1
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
) -> None:
    """If this task is cancelled, the runs end as `interrupted`, with all finished work kept."""
    runs: list[ActiveRun] = []
    budget = None
    try:
        with _heartbeat(runs):
            for job, stored in work:
                runs.append(ActiveRun(caller, job, stored, cache))
            budget = open_budget()  # Only now: the cap of a run that another process holds stays.
            for run in runs:
                await run.prepare()
            with caller.listener.watch([run.progress for run in runs]):
                await _work_until_done(runs, concurrency, budget)
    finally:
        for run in runs:
            try:
                run.release()
            except LeaseLostError as error:
                caller.listener.notice(error.message)
        if budget:
            budget.give_back()


async def _work_until_done(
    runs: Sequence[ActiveRun], concurrency: int, budget: Budget | None
) -> None:
    missing = _taking_turns(runs)

    async def worker() -> None:
        while True:
            if budget:
                await budget.wait_for_room()
            if (turn := next(missing, None)) is None:
                return
            run, slot = turn
            await run.fill(slot)

    workers = [asyncio.create_task(worker()) for _ in range(concurrency)]
    try:
        await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
    finally:
        for run in runs:
            run.stop("interrupted")
        await asyncio.wait(workers)
    for finished in workers:
        finished.result()


def _taking_turns(runs: Sequence[ActiveRun]) -> Iterator[tuple[ActiveRun, Slot]]:
    """The runs advance together, so that any that stop early still have tests in common."""
    waiting = deque(runs)
    while waiting:
        run = waiting.popleft()
        if slot := run.next_missing():
            waiting.append(run)
            yield run, slot


@contextmanager
def _heartbeat(runs: Sequence[ActiveRun]) -> Iterator[None]:
    """On a thread of its own, since a user's code may hold up the event loop."""
    loop, done = asyncio.get_running_loop(), threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            for run in list(runs):
                try:
                    if run.lease.beat():
                        loop.call_soon_threadsafe(run.stop, "cancelled")
                except RunStoppedError as error:
                    loop.call_soon_threadsafe(run.stop, "stopped", error.message)

    thread = threading.Thread(target=beat, name="calibrant-heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
