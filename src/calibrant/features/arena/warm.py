"""Releases kept ready to answer: their indexes stay open, and their connections too.

A release never changes, so none of this goes stale. They all answer on one event loop, in a thread
of its own, since connections belong to the loop that opened them.
"""

import asyncio
import atexit
import threading
from collections import OrderedDict
from concurrent.futures import Future
from contextvars import ContextVar
from functools import cache

from calibrant.domain.case import Case
from calibrant.domain.result import Result
from calibrant.domain.run import Plan
from calibrant.errors import BudgetError, CalibrantError, StoreError
from calibrant.features.releases.versions import find_usable_release
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.job import InProcess
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.features.workspaces.caller import Caller
from calibrant.store.arena.budgets import close_budget
from calibrant.store.budget import Budget
from calibrant.store.database import Database
from calibrant.store.ledger import RunLedger

MOST_KEPT = 64
OVER_BUDGET = (
    "Too little is left of today's budget for answers. Ask again after midnight UTC, or once "
    "the preset has a higher --daily-answer-budget."
)

_askers_ledger: ContextVar[RunLedger] = ContextVar("askers_ledger")


def start_answer(
    caller: Caller, release_id: str, case: Case, seconds: float, budget: Budget | None = None
) -> Future[Result]:
    """Whatever keeps the release from answering, in time or at all, is the result's `error`."""
    with _starting:
        loop = _loop()
    answering = _answer(caller, release_id, case, seconds, budget)
    return asyncio.run_coroutine_threadsafe(answering, loop)


class _SharedLedger(RunLedger):
    """Every preset shares a warm release, so each call is put on its own asker's ledger."""

    async def reserve(self, worst_case_usd: float | None) -> None:
        if ledger := _askers_ledger.get(None):
            await ledger.reserve(worst_case_usd)

    def settle(self, worst_case_usd: float | None, cost_usd: float | None) -> None:
        if ledger := _askers_ledger.get(None):
            ledger.settle(worst_case_usd, cost_usd)


def _charge_calls_to(budget: Budget | None) -> None:
    ledger = RunLedger()
    ledger.budget = budget
    _askers_ledger.set(ledger)


class _Warm:
    def __init__(self, caller: Caller, release_id: str, budget: Budget | None) -> None:
        """It may take long, and so is not done on the shared loop. Its first asker pays for it."""
        release = find_usable_release(caller.workspace, release_id)
        launch = Launch(caller, CallOptions(cache=False))
        plan = Plan(system=release.setup, scorers=[])
        self._job = launch.build(release.id, plan, 0, InProcess(ledger=_SharedLedger()))
        launch.check([self._job])
        self._job.harness.release = release.id
        self._http = launch.http
        self._in_flight = 0
        self._is_retired = False
        database = caller.workspace.database
        # A hold of its own, since this goes on when its asker has given up.
        own = Budget(database, budget.id) if budget else None
        try:
            wait_for(self._prepare(own))
        finally:
            if own:
                close_budget(database, own)

    async def answer(self, case: Case, budget: Budget | None) -> Result:
        _charge_calls_to(budget)
        self._in_flight += 1
        try:
            return await self._job.harness.evaluate(case)
        finally:
            self._in_flight -= 1
            if self._is_retired:
                await self.retire()

    async def retire(self) -> None:
        self._is_retired = True
        if not self._in_flight:
            await self._http.close()

    async def _prepare(self, budget: Budget | None) -> None:
        _charge_calls_to(budget)
        async with self._http:
            await self._job.prepare()


_starting = threading.Lock()
# Least recently used first. Only the shared loop touches it.
_kept: OrderedDict[tuple[Database, str, str], asyncio.Task[_Warm]] = OrderedDict()


async def _answer(
    caller: Caller, release_id: str, case: Case, seconds: float, budget: Budget | None
) -> Result:
    try:
        async with asyncio.timeout(seconds):
            result = await (await _warm(caller, release_id, budget)).answer(case, budget)
    except TimeoutError:
        return Result(status="error", error=f"It gave no answer in {seconds:g} s.")
    except BudgetError:
        return Result(status="error", error=OVER_BUDGET)
    except StoreError:
        raise
    except CalibrantError as error:
        return Result(status="error", error=error.message)
    return Result(answer=result.answer, refusal=result.refusal) if result.answer else result


async def _warm(caller: Caller, release_id: str, budget: Budget | None) -> _Warm:
    key = (caller.workspace.database, caller.workspace.id, release_id)
    task = _kept.get(key)
    if task is None or (task.done() and task.exception()):
        warming = asyncio.to_thread(_Warm, caller, release_id, budget)
        task = _kept[key] = asyncio.create_task(warming)
    _kept.move_to_end(key)
    await _retire_all_but(MOST_KEPT)
    # One person's patience running out must not undo what the next is waiting for.
    return await asyncio.shield(task)


async def _retire_all_but(count: int) -> None:
    while len(_kept) > count:
        _, task = _kept.popitem(last=False)
        if task.done() and not task.exception():
            await task.result().retire()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="calibrant-releases", daemon=True).start()
    atexit.register(lambda: asyncio.run_coroutine_threadsafe(_retire_all_but(0), loop).result(5))
    return loop
