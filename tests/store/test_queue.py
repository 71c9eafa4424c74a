import asyncio
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from calibrant import Case
from calibrant.domain.result import Result
from calibrant.domain.run import Plan, Run
from calibrant.errors import BudgetError, ConflictError, LeaseLostError, StoreError
from calibrant.store import queue
from calibrant.store.batches import Batch, Batches
from calibrant.store.budget import Budget
from calibrant.store.lease import Lease
from calibrant.store.ledger import RunLedger
from calibrant.store.runs import NewRun
from calibrant.store.spool import Spool
from calibrant.store.tables import runs
from calibrant.store.workspaces import ensure_workspace

SCORED = Result(status="scored", score=1, passed=True)
FAILED = Result(status="error", error="No answer.")


class Store:
    def __init__(self, database):
        self.database = database
        self.workspace = ensure_workspace(database, "default")
        fields = {"scorers": [], "threshold": 1, "test_count": 4, "created_at": datetime.now(UTC)}
        run = Run(id="run_1", suite="s", system="a", **fields)
        tests = Spool(Case, [Case(id=f"t{n}", question="q") for n in range(4)])
        self.workspace.runs.create([NewRun(run, Plan(scorers=[]), tests)], "launch_1")

    @property
    def stored(self):
        return self.workspace.runs.get("run_1")

    @property
    def escrow(self):
        return tuple(value for _, value in self.stored.run.escrow)

    def enqueue(self, worst_case=1_000_000, cap=None):
        budget = Budget.create(self.database, self.workspace.id, 0)
        if cap is not None:
            budget.set_cap(cap)
        work = [(self.stored, self.stored.plan)]
        fields = {"options": "{}", "user": "u", "budget_id": budget.id, "worst_case": worst_case}
        queue.enqueue(self.database, work, **fields)
        [self.ticket] = queue.open_tickets(self.database)

    def lease(self, holder=None, ledger=None):
        cache = self.workspace.open_cache()
        return Lease(self.database, self.stored, ledger or RunLedger(), cache, holder)

    def chunk(self, start, stop, holder):
        ledger = RunLedger()
        ledger.budget = Budget(self.database, self.stored.budget_id, holder)
        lease = self.lease(holder, ledger)
        assert lease.acquire_chunk(range(start, stop))
        return lease, ledger

    def last_seen(self, **ago):
        with self.database.write() as connection:
            connection.execute(update(runs).values(seen_at=datetime.now(UTC) - timedelta(**ago)))


@pytest.fixture
def store(any_database):
    return Store(any_database)


async def spend(ledger, worst_case, cost):
    await ledger.reserve(worst_case)
    ledger.settle(worst_case, cost)


async def test_chunks_add_up_and_a_takeover_fences_out_only_its_own_range(store):
    store.enqueue()
    (first, paid), (second, paid_too) = store.chunk(0, 2, "a"), store.chunk(2, 4, "b")
    await spend(paid, 0.1, 0.01)
    await spend(paid_too, 0.1, 0.02)
    await first.save(0, FAILED)
    await second.save(2, SCORED)
    successor, _ = store.chunk(0, 2, "c")
    with pytest.raises(LeaseLostError):
        await first.save(1, FAILED)
    left = store.workspace.runs.missing(store.stored, range(4), store.stored.attempt)
    assert [slot.position for slot in left] == [1, 3]
    await successor.save(1, SCORED)
    await second.save(3, SCORED)
    assert (store.stored.run.cost_usd, store.stored.tally.done) == (0.03, 4)
    queue.finish(store.database, store.ticket)
    assert (store.stored.run.status, store.stored.run.cost_usd) == ("completed", 0.03)


async def test_a_commit_whose_outcome_was_lost_counts_once(store, monkeypatch):
    store.enqueue()
    lease, ledger = store.chunk(0, 4, "a")
    write = store.database.write

    @contextmanager
    def commit_then_fail():
        monkeypatch.setattr(store.database, "write", write)
        with write() as connection:
            yield connection
        failure = StoreError("The connection was lost.")
        failure.is_passing = True
        raise failure

    monkeypatch.setattr(store.database, "write", commit_then_fail)
    with pytest.raises(StoreError):
        await ledger.reserve(0.1)
    await spend(ledger, 0.1, 0.01)
    for action in (lease.save(0, SCORED), lease.patiently(ledger.budget.give_back)):
        monkeypatch.setattr(store.database, "write", commit_then_fail)
        await action
    lease.release_chunk()
    store.workspace.runs.cancel(store.stored)
    assert (store.stored.run.cost_usd, store.stored.tally.done) == (0.01, 1)
    assert store.escrow == (1_000_000, 10_000, 990_000)


async def test_a_heartbeat_after_a_chunks_release_takes_no_cost_with_it(store):
    store.enqueue()
    first, ledger = store.chunk(0, 2, "a")
    second = store.lease("a", ledger)
    second.acquire_chunk(range(2, 4))
    first.release_chunk()
    await spend(ledger, 0.1, 0.01)
    with pytest.raises(LeaseLostError):
        first.beat()
    second.release_chunk()
    assert store.stored.run.cost_usd == 0.01


def test_a_foreground_run_and_workers_exclude_each_other(store):
    store.enqueue()
    with pytest.raises(ConflictError, match="already queued"):
        store.enqueue()
    late, (chunk, _) = store.lease(), store.chunk(0, 2, "a")
    with pytest.raises(ConflictError, match="being worked on"):
        store.lease().acquire(on_wait=lambda _: chunk.beat())
    chunk.release_chunk()
    store.last_seen(seconds=11)
    store.lease().acquire(pytest.fail)
    assert not late.acquire_chunk(range(2, 4))
    assert store.escrow == (1_000_000, 0, 1_000_000)
    with pytest.raises(ConflictError):
        store.enqueue()


async def test_a_worker_waits_for_anothers_idle_hold_and_the_cap_still_holds(store):
    store.enqueue(worst_case=5_000_000, cap=1)
    (_, idle), (_, busy) = store.chunk(0, 2, "a"), store.chunk(2, 4, "b")
    await spend(idle, 0.45, 0.1)
    waiting = asyncio.create_task(spend(busy, 0.9, 0.5))
    await asyncio.sleep(0.05)
    assert not waiting.done()
    idle.budget.give_back()
    await waiting
    with pytest.raises(BudgetError):
        await busy.reserve(0.400001)
    assert store.escrow == (1_000_000, 600_000, 0)


async def test_an_escrow_grows_when_its_worst_case_was_wrong(store):
    store.enqueue(worst_case=100_000)
    lease, ledger = store.chunk(0, 4, "a")
    await spend(ledger, 0.3, 0.25)
    ledger.budget.give_back()
    lease.stop_run("stopped", "The key was refused.")
    assert store.stored.run.status == "running"
    lease.release_chunk()
    assert store.stored.run.stop_reason == "The key was refused."
    assert store.escrow == (300_000, 250_000, 50_000)


def test_cancelling_a_queued_run_releases_all_of_its_escrow(store):
    store.enqueue()
    late = store.lease()
    store.workspace.runs.cancel(store.stored)
    assert (store.stored.run.status, store.escrow) == ("cancelled", (1_000_000, 0, 1_000_000))
    assert not late.acquire_chunk(range(4))


async def test_a_run_fails_only_after_twenty_minutes_without_a_worker(store):
    store.enqueue(worst_case=150_000)
    lease, ledger = store.chunk(0, 4, "a")
    await ledger.reserve(0.1)
    await lease.save(0, SCORED)
    store.last_seen(minutes=21)
    queue.tend(store.database)
    assert store.stored.run.status == "running"
    store.last_seen(minutes=19)
    assert store.stored.run.status == "running"
    store.last_seen(minutes=21)
    assert (store.stored.run.status, store.escrow) == ("failed", (150_000, 100_000, 50_000))
    store.enqueue()
    assert (store.stored.run.status, store.stored.tally.done) == ("queued", 1)


@pytest.mark.parametrize("is_lost", [False, True])
def test_the_twenty_minutes_begin_anew_when_a_batch_ends(store, is_lost):
    store.enqueue()
    lease, _ = store.chunk(0, 4, "a")
    lease.release_chunk()
    batches = Batches(store.database, store.stored, store.stored.attempt)
    batch = Batch("batch_1", store.stored.number, "judge", 0, 0, None, datetime.now(UTC))
    assert batches.intend(batch, [], earlier_count=0)
    store.last_seen(hours=20)
    assert store.stored.run.status == "running"
    if is_lost:
        batches.lose(batch)
    else:
        batches.settle(batch, 0.0, 0)
    assert store.stored.run.status == "running"
    store.last_seen(minutes=21)
    assert store.stored.run.status == "failed"
