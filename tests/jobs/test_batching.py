import time
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from calibrant.errors import ConflictError
from calibrant.features.runs.batching import choice
from calibrant.features.runs.lookup import delete_run
from calibrant.jobs.worker import Worker
from calibrant.store import tables
from tests.support.batches import batch_suite
from tests.support.project import numbered_tests, wait_until
from tests.support.server import Server
from tests.support.workers import assert_balances

ANSWER, VERDICT, BATCH_VERDICT = 20, 20_000, 10_000
"""In micro-dollars."""


def worker(runs):
    return Worker(runs.database, runs.project.folder)


def assert_paid(run, micro_dollars):
    assert_balances(run.escrow)
    assert run.escrow.spent_micro_usd == round(run.cost_usd * 1e6) == micro_dollars


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
def test_only_a_large_run_goes_by_batch_unasked(project, runs, monkeypatch):
    monkeypatch.setattr(choice, "BATCH_FROM", 5)
    server = batch_suite(project, monkeypatch, "vertex", tests=5)
    ways = [(), ("--limit", 4), ("--no-batch",), ("--limit", 2, "--batch")]
    queued = [runs.queue("--no-cache", *way) for way in ways]
    with worker(runs):
        large, small, forbidden, asked = map(runs.wait_for_end, queued)
        server.faults = [400]
        refused = runs.wait_for_end(runs.queue())
        server.faults = [400]
        insisted = runs.wait_for_end(runs.queue("--no-cache", "--batch"))
    assert (insisted.status, "--no-batch" in insisted.stop_reason) == ("stopped", True)
    assert_paid(insisted, 5 * ANSWER)
    assert sorted(len(batch.requests) for batch in server.batches) == [2, 5]
    assert {run.status for run in (large, small, forbidden, asked, refused)} == {"completed"}
    assert_paid(large, 5 * (ANSWER + BATCH_VERDICT))
    assert_paid(small, 4 * (ANSWER + VERDICT))
    assert_paid(forbidden, 5 * (ANSWER + VERDICT))
    assert_paid(asked, 2 * (ANSWER + BATCH_VERDICT))
    assert_paid(refused, 5 * (ANSWER + VERDICT))
    assert [result["score"] for result in project.results(large.id)] == [1, 0, 1, 0, 1]


@pytest.mark.parametrize("any_database", ["postgresql"], indirect=True)
def test_a_batch_outlasts_its_worker_and_the_timeout_for_stale_runs(project, runs, monkeypatch):
    server = batch_suite(project, monkeypatch, "anthropic")
    server.faults = ["hang"]
    run_id = runs.queue("--batch")
    [doomed] = runs.start_workers(1, 4)
    assert server.created.wait(60)
    doomed.kill()
    doomed.wait()
    with runs.database.write() as connection:
        long_ago = datetime.now(UTC) - timedelta(hours=20)
        connection.execute(update(tables.runs).values(seen_at=long_ago))
    waiting = runs.get(run_id).run
    assert (waiting.status, waiting.escrow.spent_micro_usd) == ("running", 4 * ANSWER)

    monkeypatch.setattr("calibrant.jobs.worker.RECONNECT_SECONDS", 0)
    with worker(runs):
        ended = runs.wait_for_end(run_id)
    assert (ended.status, len(server.batches), project.calls("judge")) == ("completed", 1, 0)
    assert_paid(ended, 4 * (ANSWER + BATCH_VERDICT))


def test_a_cancelled_run_holds_its_money_until_its_batch_has_ended(project, runs, monkeypatch):
    server = batch_suite(project, monkeypatch)
    server.is_held, server.finished_early = True, 3
    run_id = runs.queue("--batch")
    with worker(runs):
        assert server.created.wait(60)
        runs.workspace.runs.cancel(runs.get(run_id))
        wait_until(lambda: server.cancellations)
        cancelled = runs.get(run_id)
        assert (cancelled.run.status, cancelled.run.escrow.released_micro_usd) == ("cancelled", 0)
        with pytest.raises(ConflictError, match="has a batch"):
            delete_run(runs.workspace, cancelled)
        server.is_held = False
        wait_until(lambda: time.sleep(0.1) or runs.get(run_id).run.escrow.released_micro_usd)
    settled = runs.get(run_id)
    assert (settled.run.status, settled.tally.scored) == ("cancelled", 3)
    assert_paid(settled.run, 4 * ANSWER + 3 * BATCH_VERDICT)
    assert (server.cancellations, project.calls("judge")) == (1, 0)


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
def test_a_server_queues_a_batch_however_small_and_takes_500_calls_unasked(
    project, runs, monkeypatch
):
    provider = batch_suite(project, monkeypatch, tests=numbered_tests(500))
    project.cli("run", "suite.yaml", "--limit", 1, "--no-cache")  # This stores the suite.
    with Server(worker=True) as server:
        call = server.session()
        assert call("POST suites/support/estimate", {})["byBatch"]
        for options in ({"batch": True, "limit": 2, "cache": False}, {}):
            [queued] = call("POST suites/support/multi-release-run", options)["runs"]
            assert runs.wait_for_end(queued["id"]).status == "completed"
    assert [len(batch.requests) for batch in provider.batches] == [2, 500]
    assert project.calls("judge") == 1


def test_runs_that_share_a_tight_cap_take_turns_and_never_pass_it(project, runs, monkeypatch):
    server = batch_suite(project, monkeypatch, tests=3)
    models = {
        "target": project.model("target", max_output_tokens=5),
        "judge": server.spec("openai"),
    }
    systems = {name: {"type": "chat", "model": "target"} for name in ("a", "b")}
    project.judged_suite(3, models=models, systems=systems)
    worst = project.json("estimate", "suite.yaml", "--limit", 1, "--system", "a")["maxCostUSD"]
    cap = round(worst / 4, 2)  # One line in a batch: half the price, and no retry.
    flags = ("--background", "--batch", "--no-cache", "--max-cost", cap)
    queued = project.json("run", "suite.yaml", *flags)["runs"]
    with worker(runs):
        ended = [runs.wait_for_end(run["id"]) for run in queued]
    assert [run.status for run in ended] == ["completed", "completed"]
    assert [len(batch.requests) for batch in server.batches] == [1] * 6
    assert ended[0].cost_usd == ended[1].cost_usd == 3 * (ANSWER + BATCH_VERDICT) / 1e6
