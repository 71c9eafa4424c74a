import dataclasses
import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update
from standardwebhooks import Webhook as Verifier

from calibrant.domain.metrics import RUNS_ENDED, SPEND
from calibrant.errors import ConflictError, InputError, NotFoundError
from calibrant.features.reports import announcing
from calibrant.features.reports.announcing import announce_runs
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.delivering import forget_old_deliveries, start_deliveries
from calibrant.features.workspaces.opening import open_workspace
from calibrant.features.workspaces.webhooks import emit
from calibrant.jobs.worker import Worker
from calibrant.net import guard, notifying
from calibrant.operations import webhooks
from calibrant.store import tables
from calibrant.store.outbox import Outbox
from calibrant.store.workspaces import ensure_workspace
from tests.support.guarded import public_server
from tests.support.model_server import Reply, in_turn
from tests.support.project import wait_until

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
on_both_databases = pytest.mark.usefixtures("any_database")


@pytest.fixture
def caller(request):
    if "any_database" in request.fixturenames:
        request.getfixturevalue("any_database")
    with open_workspace() as workspace:
        yield Caller(workspace)


@pytest.fixture
def receiver(monkeypatch):
    with public_server(in_turn("ok"), monkeypatch) as server:
        yield server


def register(caller, receiver, path="/hook", **fields):
    return webhooks.create_webhook(caller, url=receiver.url + path, **fields)


def happen(caller, occasion=1):
    emit(caller.workspace, "gate.failed", {"runId": "run_1"}, occasion=occasion)


def deliver(caller):
    for thread in start_deliveries(caller.workspace.database):
        thread.join()


def deliveries(caller, hook):
    return webhooks.list_webhook_deliveries(caller, webhook=hook.id).deliveries


def change(caller, statement):
    with caller.workspace.database.write() as connection:
        connection.execute(statement)


def skip_the_wait(caller):
    pending = update(tables.deliveries).filter_by(status="pending")
    change(caller, pending.values(next_attempt_at=LONG_AGO))


@on_both_databases
def test_runs_and_gates_arrive_signed_and_without_their_texts(caller, receiver, project):
    project.serve()
    project.judged_suite(scorers=["exact-match", {"type": "regex", "pattern": "never"}])
    project.run()  # Before the webhook was there.
    hook = project.json("webhooks", "create", f"{receiver.url}/hook?token=private")
    stopped = project.run("--max-cost", 0.000001, code=3)
    gated = project.run("--fail-under", 0.9, code=1)
    for _ in range(2):
        announce_runs(caller.workspace.database)
        deliver(caller)

    verifier = Verifier(hook["secret"])
    events = [verifier.verify(each.content, dict(each.headers)) for each in receiver.requests]
    assert [(event["type"], event["data"]["runId"]) for event in events] == [
        ("gate.failed", gated["id"]),
        ("run.stopped", stopped["id"]),
        ("run.completed", gated["id"]),
    ]
    assert "below the required 0.9" in events[0]["data"]["reasons"][0]
    assert (events[2]["data"]["score"], events[2]["data"]["scoredCount"]) == (0.5, 4)
    assert "Question" not in str(events) and "answer 1" not in str(events)
    assert receiver.requests[0].query["token"] == "private"
    shown = project.cli("webhooks", "list").out + project.cli("webhooks", "list", "--json").out
    assert hook["id"] in shown and "private" not in shown and "whsec" not in shown
    assert project.cli("webhooks", "deliveries", hook["id"]).out.count("delivered") == 3
    with caller.workspace.database.read() as connection:
        assert hook["secret"][6:] not in str(connection.execute(select(tables.webhooks)).all())


@pytest.mark.parametrize("step", ["emit", "mark_ending"])
def test_a_crash_while_announcing_neither_loses_nor_doubles(caller, receiver, project, step):
    hook = register(caller, receiver)
    project.write("answers.csv", "question,answer,reference\nq,a,a\n")
    project.cli("grade", "answers.csv")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(announcing, step, lambda *_, **__: 1 / 0)
        announce_runs(caller.workspace.database)
    announce_runs(caller.workspace.database)
    assert [delivery.type for delivery in deliveries(caller, hook)] == ["run.completed"]


def test_failures_are_retried_for_days_under_one_id(caller, receiver):
    receiver.script = in_turn(Reply(status=500), Reply(drop=True), Reply(status=429))
    hook, waits = register(caller, receiver), []
    happen(caller)
    deliver(caller)
    deliver(caller)
    assert len(receiver.requests) == 1, "the next attempt is not yet due"
    while (delivery := deliveries(caller, hook)[0]).status == "pending":
        waits.append(delivery.next_attempt_at - datetime.now(UTC))
        skip_the_wait(caller)
        deliver(caller)
    assert (delivery.status, delivery.attempt_count) == ("failed", 10)
    assert sum(waits, timedelta()) > timedelta(days=2)
    assert {request.headers["webhook-id"] for request in receiver.requests} == {delivery.id}


def test_a_redirect_is_a_failure_and_is_not_followed(caller, receiver):
    receiver.script = in_turn(Reply(status=307, headers={"Location": "/other"}), "ok")
    hook = register(caller, receiver)
    happen(caller)
    deliver(caller)
    assert deliveries(caller, hook)[0].last_outcome == "HTTP 307"
    skip_the_wait(caller)
    deliver(caller)
    assert [request.path for request in receiver.requests] == ["/hook", "/hook"]
    assert deliveries(caller, hook)[0].status == "delivered"


@on_both_databases
def test_a_410_disables_the_webhook(caller, receiver):
    receiver.script = in_turn(Reply(status=410))
    hook = register(caller, receiver)
    for occasion in (1, 2):
        happen(caller, occasion)
    deliver(caller)
    happen(caller, 3)
    assert [delivery.status for delivery in deliveries(caller, hook)] == ["failed", "failed"]
    assert len(receiver.requests) == 1
    with pytest.raises(ConflictError, match="410"):
        webhooks.ping_webhook(caller, webhook=hook.id)
    change(caller, update(tables.deliveries).values(created_at=LONG_AGO))
    forget_old_deliveries(caller.workspace.database)
    assert deliveries(caller, hook) == []


def test_every_attempt_goes_through_the_guard(caller, receiver, monkeypatch):
    with pytest.raises(InputError, match="public HTTPS"):
        webhooks.create_webhook(caller, url=f"http://127.0.0.1:{receiver.port}/hook")
    hook = register(caller, receiver)
    strict = dataclasses.replace(receiver.guard, is_allowed=guard.is_public)
    monkeypatch.setattr(guard, "default_guard", strict)
    happen(caller)
    deliver(caller)
    assert receiver.requests == []
    assert "not public" in deliveries(caller, hook)[0].last_outcome


def test_a_worker_with_another_master_key_sends_nothing(caller, receiver, monkeypatch):
    hook = register(caller, receiver)
    monkeypatch.setenv("CALIBRANT_MASTER_KEY", secrets.token_hex(32))
    happen(caller)
    deliver(caller)
    [delivery] = deliveries(caller, hook)
    assert (receiver.requests, delivery.status) == ([], "pending")
    assert "master key" in delivery.last_outcome


def test_a_silent_endpoint_holds_up_no_other(caller, receiver, monkeypatch):
    monkeypatch.setattr(notifying, "TIMEOUT_SECONDS", 2)
    receiver.script = lambda request: Reply(hang=request.path == "/silent")
    silent, prompt = register(caller, receiver, "/silent"), register(caller, receiver)
    happen(caller)
    threads = start_deliveries(caller.workspace.database)
    wait_until(lambda: deliveries(caller, prompt)[0].status == "delivered")
    assert deliveries(caller, silent)[0].attempt_count == 0
    for thread in threads:
        thread.join()
    assert deliveries(caller, silent)[0].last_outcome == "No reply within 2 seconds."


@on_both_databases
def test_workers_send_each_event_once_and_take_over_from_a_dead_one(caller, receiver):
    register(caller, receiver)
    for occasion in (1, 2, 3, 3):
        happen(caller, occasion)
    assert Outbox(caller.workspace.database).hold_next()
    deliver(caller)
    assert receiver.requests == []
    change(caller, update(tables.webhooks).values(held_until=LONG_AGO))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(deliver, [caller] * 4))
    ids = [request.headers["webhook-id"] for request in receiver.requests]
    assert len(ids) == len(set(ids)) == 3


def test_a_webhook_hears_only_what_it_asked_for_in_its_own_workspace(caller, receiver):
    other = Caller(ensure_workspace(caller.workspace.database, "other"))
    theirs, ours = register(other, receiver), register(caller, receiver, events=["run.failed"])
    happen(caller)
    assert deliveries(other, theirs) == deliveries(caller, ours) == []
    with pytest.raises(NotFoundError):
        webhooks.delete_webhook(other, webhook=ours.id)
    ping = webhooks.ping_webhook(caller, webhook=ours.id)
    assert [delivery.id for delivery in deliveries(caller, ours)] == [ping.event_id]
    webhooks.delete_webhook(caller, webhook=ours.id)
    deliver(caller)
    assert receiver.requests == []


def test_a_worker_announces_and_delivers_by_itself(caller, receiver, project):
    project.serve()
    project.judged_suite()
    register(caller, receiver)
    run_id = project.run("--background")["id"]
    project.cli("cancel", run_id)
    with Worker(caller.workspace.database, project.folder):
        wait_until(lambda: caller.workspace.webhooks.delivery_counts() == {"delivered": 1})
    [request] = receiver.requests
    assert (request.body["type"], request.body["data"]["runId"]) == ("run.cancelled", run_id)


@on_both_databases
def test_a_resumed_run_is_announced_again_and_its_spend_counted_once(caller, receiver, project):
    project.serve()
    project.judged_suite()
    hook = register(caller, receiver)
    project.run("--max-cost", 0.000001, code=3)
    announce_runs(caller.workspace.database)
    run = project.run("--resume", "--max-cost", 1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(announce_runs, [caller.workspace.database] * 4))
    assert [each.type for each in deliveries(caller, hook)] == ["run.completed", "run.stopped"]
    counted = {(each.metric, each.labels): each.values for each in caller.workspace.metrics.all()}
    assert counted[RUNS_ENDED, ("completed",)] == [1]
    assert counted[SPEND, ("support",)] == [pytest.approx(run["costUSD"])]
