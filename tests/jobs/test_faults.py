"""Real worker processes, and real deaths."""

import asyncio
import signal
import time
from contextlib import closing

import pytest
from sqlalchemy import func, select

from calibrant.domain.result import Result
from calibrant.store.database import Database
from calibrant.store.lease import Lease
from calibrant.store.ledger import RunLedger
from calibrant.store.queue import fence_out
from calibrant.store.schema import ensure_current
from calibrant.store.tables import results
from tests.support.model_server import Reply
from tests.support.postgres import Postgres
from tests.support.project import well_behaved
from tests.support.workers import CALL_MICRO_USD, Runs, assert_balances

TESTS, LANES = 5000, 48
WORST_CALL_MICRO_USD = 250
"""The request's bytes, and ten tokens out."""


def write_suite(project, tests):
    # Replies come in bursts, which workers commit together: the test is then much quicker.
    project.serve(lambda request: Reply(well_behaved(request), delay=-time.monotonic() % 0.1))
    models = {"target": project.model("target", max_output_tokens=10)}
    project.judged_suite(tests, scorers=["exact-match"], models=models, judge=None)


def assert_whole(runs, run_id, tests):
    ended, stored = runs.wait_for_end(run_id), runs.get(run_id)
    assert (ended.status, stored.tally.done, stored.tally.passed) == ("completed", tests, tests)
    query = select(func.count(), func.count(results.c.position.distinct()))
    with runs.database.read() as connection:
        assert connection.execute(query.filter_by(run=stored.number)).one() == (tests, tests)
    assert_balances(ended.escrow)
    return ended


def test_three_workers_outlast_a_restart_of_the_database_and_then_a_kill(project, monkeypatch):
    write_suite(project, TESTS)
    with Postgres() as cluster, closing(Database(cluster.url)) as database:
        monkeypatch.setenv("CALIBRANT_DATABASE_URL", cluster.url)
        ensure_current(database)
        runs = Runs(project, database)
        workers = runs.start_workers(3, LANES)

        run_id = runs.queue()
        runs.wait_for_calls(TESTS // 3)
        cluster.stop()
        calls_when_stopped = project.calls()
        time.sleep(2)
        assert calls_when_stopped <= project.calls() <= calls_when_stopped + 3 * LANES < TESTS
        cluster.start()
        ended = assert_whole(runs, run_id, TESTS)
        assert runs.paid_twice() == 0
        assert ended.escrow.spent_micro_usd == TESTS * CALL_MICRO_USD == round(ended.cost_usd * 1e6)

        project.server.requests.clear()
        run_id = runs.queue()
        runs.wait_for_calls(TESTS // 3)
        workers[0].kill()
        ended = assert_whole(runs, run_id, TESTS)
        assert runs.paid_twice() <= LANES
        billed = project.calls() * CALL_MICRO_USD
        assert billed <= ended.escrow.spent_micro_usd <= billed + (LANES + 2) * WORST_CALL_MICRO_USD

        for worker in workers[1:]:
            worker.send_signal(signal.SIGTERM)
        assert [worker.wait(30) for worker in workers[1:]] == [0, 0]


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
def test_a_worker_started_after_a_kill_goes_on_where_the_dead_one_was(project, runs):
    write_suite(project, 300)
    run_id = runs.queue()
    [first] = runs.start_workers(1, 8)
    runs.wait_for_calls(50)
    first.kill()
    first.wait()
    assert runs.get(run_id).run.status == "running"
    runs.start_workers(1, LANES)
    assert_whole(runs, run_id, 300)
    assert runs.paid_twice() <= 8


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
def test_a_run_that_workers_keep_dying_on_is_stopped_unless_it_makes_progress(project, runs):
    project.serve()
    project.judged_suite()
    stored = runs.get(runs.queue())

    def die(*finished):
        lease = Lease(runs.database, stored, RunLedger(), runs.workspace.open_cache(), "killed")
        assert lease.acquire_chunk(range(4))
        for position in finished:
            asyncio.run(lease.save(position, Result(status="error", error="No answer.")))
        fence_out(runs.database, "killed")
        return runs.get(stored.run.id).run

    assert {run.status for run in (die(), die(), die(0), die(), die())} == {"running"}
    stopped = die()
    assert stopped.status == "stopped"
    assert "3 workers in a row have died" in stopped.stop_reason
    assert_balances(stopped.escrow)
