"""Doing what is missing in a command's runs, here and now."""

import asyncio
import heapq
from collections import deque
from collections.abc import (
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Sequence,
)
from typing import Any

from calibrant.errors import LeaseLostError, StoreError
from calibrant.features.runs.active import ActiveRun, heartbeat, wait_for_money
from calibrant.features.runs.job import Job
from calibrant.features.workspaces.caller import Caller
from calibrant.store.budget import Budget
from calibrant.store.cache import SqlCache
from calibrant.store.lease import Lease
from calibrant.store.liveness import new_holder
from calibrant.store.results import Slot
from calibrant.store.runs import StoredRun

FOREGROUND_PATIENCE_SECONDS = 60.0
"""How long a command waits for a store that is away."""

Turns = Iterator[tuple[ActiveRun, Slot]]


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
