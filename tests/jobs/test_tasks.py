import json
import threading

import pytest
from sqlalchemy import select

from calibrant.errors import ConflictError, LeaseLostError
from calibrant.features.tasks.managing import amend_state, cancel_task, find_task
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import KINDS, set_going
from calibrant.jobs.worker import Worker
from calibrant.store.tables import deliveries
from calibrant.store.workspaces import ensure_workspace
from tests.support.project import wait_until
from tests.support.tasks import Done, new_errand
from tests.support.workers import CALL_MICRO_USD, assert_balances, slowly


@pytest.fixture
def caller(project, any_database, monkeypatch):
    monkeypatch.setitem(KINDS, "errand", "tests.support.tasks:carry_out")
    project.serve(slowly(0.01))
    project.judged_suite(20, scorers=["exact-match"])
    return Caller(ensure_workspace(any_database, "default"), folder=project.folder)


def test_a_task_completes_and_its_trials_are_in_no_list(project, caller):
    task = set_going(caller, new_errand(caller)).task
    assert (task.status, task.cost_usd) == ("completed", 20 * CALL_MICRO_USD / 1e6)
    assert_balances(task.escrow)
    assert project.json("runs")["runs"] == project.json("releases", "list")["releases"] == []
    assert len(caller.workspace.runs.trials_of(task.id)) == 1
    assert "has ended" in project.cli("tasks", "resume", task.id, code=2).err


def test_a_spent_escrow_pauses_it_and_tells_webhooks_until_funds_are_added(project, caller):
    project.cli("webhooks", "create", "https://hooks.example.com/in")
    task = set_going(caller, new_errand(caller, escrow_usd=1e-6)).task
    assert (task.status, task.pause_cause, project.calls()) == ("paused", "escrow", 0)
    with caller.workspace.database.read() as connection:
        [event] = map(json.loads, connection.scalars(select(deliveries.c.body)))
    assert (event["type"], event["data"]["pauseCause"]) == ("task.paused", "escrow")

    assert "--add-funds" in project.cli("tasks", "resume", code=3).err
    resumed = project.json("tasks", "resume", "--add-funds", 1)
    assert (resumed["status"], resumed["escrow"]["frozenMicroUSD"]) == ("completed", 1_000_001)
    assert project.calls() == 20


def test_a_pause_keeps_the_escrow_and_the_work(project, caller):
    stored = set_going(caller, new_errand(caller, needs_review=True))
    assert (stored.task.pause_cause, stored.task.escrow.released_micro_usd) == ("review", 0)
    amend_state(
        caller.workspace, stored, Done, lambda s: s.model_copy(update={"is_reviewed": True})
    )
    assert set_going(caller, stored).task.status == "completed"
    assert project.calls() == 20


def test_cancelling_a_paused_task_releases_its_escrow(project, caller):
    set_going(caller, new_errand(caller, needs_review=True))
    cancelled = project.json("tasks", "cancel", "last")
    assert cancelled["status"] == "cancelled"
    assert cancelled["escrow"]["releasedMicroUSD"] == 1_000_000 - 20 * CALL_MICRO_USD


def test_cancelling_stops_a_task_in_the_middle_of_a_trial(project, caller):
    project.judged_suite(2000, scorers=["exact-match"])
    stored = new_errand(caller)
    working = threading.Thread(target=set_going, args=(caller, stored))
    working.start()
    wait_until(project.calls)
    with pytest.raises(ConflictError, match="is running"):
        set_going(caller, stored)
    cancel_task(caller.workspace, stored)
    working.join()
    task = find_task(caller.workspace, "last").task
    assert task.status == "cancelled"
    assert task.escrow.spent_micro_usd == project.calls() * CALL_MICRO_USD < 2000 * CALL_MICRO_USD
    assert_balances(task.escrow)


def test_a_holder_that_was_replaced_can_write_no_more(caller):
    tasks, task_id = caller.workspace.tasks, new_errand(caller).task.id
    attempt = tasks.begin_attempt(task_id, None)
    assert tasks.hold(task_id, attempt, "first")
    assert tasks.hold(task_id, attempt, "second")
    with pytest.raises(LeaseLostError):
        tasks.beat(task_id, "first", state="{}")


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
def test_a_worker_that_stops_hands_a_task_on_and_nothing_is_paid_twice(project, caller):
    project.judged_suite(200, scorers=["exact-match"])
    assert set_going(caller, new_errand(caller), background=True).task.status == "queued"
    with Worker(caller.workspace.database, project.folder):
        wait_until(project.calls)
    assert project.calls() < 200
    with Worker(caller.workspace.database, project.folder):
        wait_until(lambda: find_task(caller.workspace, "last").task.status == "completed")
    assert project.calls() == 200
