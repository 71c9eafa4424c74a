import json
import threading
import time

import pytest
from sqlalchemy import select

from calibrant.errors import ConflictError, LeaseLostError, NotFoundError, StorageError, StoreError
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import amend_state, cancel_task, find_task
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import KINDS, set_going, work_for
from calibrant.jobs.worker import Worker
from calibrant.store.budget import Budget
from calibrant.store.tables import deliveries
from calibrant.store.tasks import Tasks
from calibrant.store.webhooks import Webhooks
from calibrant.store.workspaces import ensure_workspace
from tests.support.project import wait_until
from tests.support.tasks import Done, new_errand
from tests.support.workers import CALL_MICRO_USD, assert_balances, slowly

on_sqlite = pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)


@pytest.fixture
def caller(project, any_database, monkeypatch):
    monkeypatch.setitem(KINDS, "errand", "tests.support.tasks:carry_out")
    project.serve(slowly(0.01))
    project.judged_suite(20, scorers=["exact-match"])
    return Caller(ensure_workspace(any_database, "default"), folder=project.folder)


def events(caller):
    with caller.workspace.database.read() as connection:
        return list(map(json.loads, connection.scalars(select(deliveries.c.body))))


def taken_up(caller, stored, holder):
    """As by a worker, which takes it from whoever has it."""
    stored = find_task(caller.workspace, stored.task.id)
    assert caller.workspace.tasks.hold(stored.task.id, stored.attempt, holder)
    return ActiveTask(caller, stored, holder)


def queued(caller, **request):
    return set_going(caller, new_errand(caller, **request), background=True)


def raising(error):
    def fail(*arguments):
        raise error

    return fail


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
    [event] = events(caller)
    assert (event["type"], event["data"]["pauseCause"]) == ("task.paused", "escrow")

    assert "--add-funds" in project.cli("tasks", "resume", code=3).err
    resumed = project.json("tasks", "resume", "--add-funds", 1)
    assert (resumed["status"], resumed["escrow"]["frozenMicroUSD"]) == ("completed", 1_000_001)
    assert project.calls() == 20


@on_sqlite
def test_a_failure_ends_it_and_tells_webhooks(project, caller, monkeypatch):
    project.cli("webhooks", "create", "https://hooks.example.com/in")
    monkeypatch.setattr("tests.support.tasks.load_file", raising(NotFoundError("It is gone.")))
    task = set_going(caller, new_errand(caller)).task
    assert (task.status, task.stop_reason) == ("failed", "It is gone.")
    assert task.escrow.released_micro_usd == 1_000_000
    assert [event["type"] for event in events(caller)] == ["task.failed"]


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
    project.judged_suite(600, scorers=["exact-match"])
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
    assert task.escrow.spent_micro_usd == project.calls() * CALL_MICRO_USD < 600 * CALL_MICRO_USD
    assert_balances(task.escrow)


def test_a_holder_that_was_replaced_can_write_no_more(caller):
    tasks, task_id = caller.workspace.tasks, new_errand(caller).task.id
    attempt = tasks.begin_attempt(task_id, None)
    assert tasks.hold(task_id, attempt, "first")
    assert tasks.hold(task_id, attempt, "second")
    with pytest.raises(LeaseLostError):
        tasks.beat(task_id, "first", state="{}")


@on_sqlite
def test_a_worker_that_stops_hands_a_task_on_and_nothing_is_paid_twice(project, caller):
    project.judged_suite(200, scorers=["exact-match"])
    assert set_going(caller, new_errand(caller), background=True).task.status == "queued"
    with Worker(caller.workspace.database, project.folder):
        wait_until(project.calls)
    assert project.calls() < 200
    with Worker(caller.workspace.database, project.folder):
        wait_until(lambda: time.sleep(0.1) or find_task(caller.workspace, "last").task.finished_at)
    assert find_task(caller.workspace, "last").task.status == "completed"
    assert project.calls() == 200


@on_sqlite
def test_a_trial_that_was_stored_but_never_begun_is_still_under_the_escrow(
    project, caller, monkeypatch
):
    with monkeypatch.context() as dying:
        dying.setattr(ActiveTask, "execute", raising(KeyboardInterrupt()))
        stored = set_going(caller, new_errand(caller, escrow_usd=1e-6))
    assert stored.task.status == "interrupted"
    assert (set_going(caller, stored).task.pause_cause, project.calls()) == ("escrow", 0)


@on_sqlite
def test_an_ending_and_its_event_are_stored_together_and_once(project, caller, monkeypatch):
    project.cli("webhooks", "create", "https://hooks.example.com/in")
    stored = queued(caller)
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(Webhooks, "_post", raising(SystemExit()))
        taken_up(caller, stored, "first").carry_out(lambda task: None)
    taken_up(caller, stored, "second").carry_out(lambda task: None)
    project.cli("webhooks", "create", "https://hooks.example.com/later")
    cancel_task(caller.workspace, stored)
    assert [event["type"] for event in events(caller)] == ["task.completed"]


@on_sqlite
async def test_a_successor_counts_what_was_reserved_and_begins_nothing_cancelled(project, caller):
    stored = queued(caller)
    taken_up(caller, stored, "killed")
    await Budget(caller.workspace.database, stored.budget_id).reserve(0.6)
    assert cancel_task(caller.workspace, stored).task.status == "running"
    successor = taken_up(caller, stored, "successor")
    assert find_task(caller.workspace, "last").task.cost_usd == 0.6
    successor.carry_out(work_for("errand"))
    task = find_task(caller.workspace, "last").task
    assert (task.status, task.escrow.released_micro_usd) == ("cancelled", 400_000)
    assert caller.workspace.runs.trials_of(task.id) == []


@on_sqlite
def test_a_successor_waits_for_a_holder_that_was_only_taken_for_dead(project, caller, monkeypatch):
    for module in ("features.tasks.active", "features.runs.active", "store.lease"):
        monkeypatch.setattr(f"calibrant.{module}.HEARTBEAT_SECONDS", 0.05)
    project.serve(slowly(1))
    project.judged_suite(2, scorers=["exact-match"])
    stored = queued(caller)
    work = work_for("errand")
    first = threading.Thread(target=taken_up(caller, stored, "first").carry_out, args=[work])
    first.start()
    wait_until(lambda: project.calls() == 2)
    taken_up(caller, stored, "second").carry_out(work)
    first.join()
    assert (find_task(caller.workspace, "last").task.status, project.calls()) == ("completed", 2)


@on_sqlite
def test_a_fault_outside_the_task_loses_none_of_its_work(caller, monkeypatch):
    stored, beat, back_at = queued(caller), Tasks.beat, time.monotonic() + 0.3
    away = StoreError("It is away.")
    away.is_passing = True

    def unsteady(*arguments, **changes):
        if changes and time.monotonic() < back_at:
            raise away
        return beat(*arguments, **changes)

    def work(task):
        task.save(Done(trial="paid for"))
        raise StorageError("The bucket is away.")

    monkeypatch.setattr(Tasks, "beat", unsteady)
    taken_up(caller, stored, "worker").carry_out(work)
    paused = find_task(caller.workspace, "last")
    assert (paused.task.stop_reason, "paid for" in paused.state) == ("The bucket is away.", True)
    monkeypatch.setitem(KINDS, "errand", "not_installed:carry_out")
    assert set_going(caller, paused).task.status == "paused"


@on_sqlite
def test_a_task_that_workers_keep_dying_on_is_paused_unless_it_makes_progress(caller):
    tasks, stored = caller.workspace.tasks, queued(caller)
    for number in range(4):
        taken_up(caller, stored, "killed").save(Done(trial=str(number)))
        taken_up(caller, stored, "stopping")
        tasks.hand_on(stored.task.id, "stopping")
    taken_up(caller, stored, "killed").save(Done())
    for _ in range(2):
        taken_up(caller, stored, "killed")
    assert not tasks.hold(stored.task.id, stored.attempt, "spared")
    task = find_task(caller.workspace, "last").task
    assert (task.status, task.pause_cause) == ("paused", "stopped")
    assert "3 workers in a row have died" in task.stop_reason
    assert set_going(caller, stored).task.status == "completed"
