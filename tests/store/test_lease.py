from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from calibrant import Case
from calibrant.domain.result import Result
from calibrant.domain.run import Plan, Run
from calibrant.errors import LeaseLostError
from calibrant.features.workspaces.opening import open_workspace
from calibrant.store.lease import Lease
from calibrant.store.ledger import RunLedger
from calibrant.store.liveness import LEASE_LIFETIME
from calibrant.store.runs import NewRun
from calibrant.store.spool import Spool
from calibrant.store.tables import leases


@pytest.fixture
def workspace(any_database):
    with open_workspace() as workspace:
        fields = {"scorers": [], "threshold": 1, "test_count": 1, "created_at": datetime.now(UTC)}
        run = Run(id="run_1", suite="s", system="a", **fields)
        tests = Spool(Case, [Case(id="t", question="q")])
        workspace.runs.create([NewRun(run, Plan(scorers=[]), tests)], "launch_1")
        yield workspace


def acquire(workspace, on_wait=pytest.fail):
    stored = workspace.runs.get("run_1")
    lease = Lease(workspace.database, stored, RunLedger(), workspace.open_cache())
    lease.acquire(on_wait)
    return lease


def last_beat_on_another_machine(workspace, ago):
    held = {"holder": "elsewhere:1", "heartbeat_at": datetime.now(UTC) - ago}
    with workspace.database.write() as connection:
        connection.execute(update(leases).values(held))


async def test_a_holder_that_was_taken_over_can_write_nothing(workspace):
    stalled = acquire(workspace)
    last_beat_on_another_machine(workspace, LEASE_LIFETIME)
    assert workspace.runs.get("run_1").run.status == "interrupted"
    successor = acquire(workspace)
    await successor.save(0, Result(status="error", error="the successor's"))
    with pytest.raises(LeaseLostError):
        await stalled.save(0, Result(status="error", error="the stalled one's"))
    with pytest.raises(LeaseLostError):
        stalled.beat()
    with pytest.raises(LeaseLostError):
        stalled.release("completed", None)
    stored = workspace.runs.get("run_1")
    assert stored.run.status == "running"
    assert [slot.result.error for slot in workspace.runs.slots(stored)] == ["the successor's"]


def test_a_silent_holder_is_waited_out(workspace):
    acquire(workspace)
    last_beat_on_another_machine(workspace, LEASE_LIFETIME - timedelta(seconds=1.5))
    waited_for = []
    assert acquire(workspace, waited_for.append).beat() is None
    assert waited_for == ["process elsewhere:1"]
