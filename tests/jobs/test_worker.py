import math
import time
from unittest.mock import Mock

import pytest

from calibrant.jobs.station import Station
from calibrant.jobs.worker import Worker
from calibrant.store.queue import fence_out
from tests.support.model_server import Reply, error
from tests.support.project import number_in, wait_until, well_behaved
from tests.support.workers import CALL_MICRO_USD, assert_balances, slowly


def worker(runs, concurrency=8):
    return Worker(runs.database, runs.project.folder, concurrency)


def test_a_queued_run_is_done_and_the_rest_of_its_escrow_released(project, runs):
    project.serve(slowly(0.01))
    project.judged_suite(110)
    worst_case = project.json("estimate", "suite.yaml")["maxCostUSD"]
    queued = project.json("run", "suite.yaml", "--background")
    [run] = queued["runs"]
    assert (run["status"], run["pendingCount"], project.calls()) == ("queued", 110, 0)
    assert run["escrow"]["frozenMicroUSD"] == math.ceil(round(worst_case * 1e6, 6))
    assert "No worker is running" in queued["notices"][-1]
    with worker(runs):
        ended = runs.wait_for_end(run["id"])
    assert (ended.status, project.calls()) == ("completed", 220)
    assert project.server.peak_concurrency == 8
    assert ended.escrow.frozen_micro_usd == run["escrow"]["frozenMicroUSD"]
    assert ended.escrow.spent_micro_usd == 220 * CALL_MICRO_USD == round(ended.cost_usd * 1e6)
    assert_balances(ended.escrow)
    gated = project.json("gate", run["id"], "--fail-under", 1)
    assert gated["gates"][0]["passed"]
    assert gated["runs"][0]["scoredCount"] == 110


def test_slow_tests_hold_up_no_other_and_a_cancel_does_not_wait_for_them(project, runs):
    def script(request):
        number = number_in(request)
        if number % 100 == 0:
            return Reply(hang=True)
        return error(400) if number == 1 else well_behaved(request)

    project.serve(script)
    project.judged_suite(150, scorers=["exact-match"])
    run_id = runs.queue()
    with worker(runs):
        wait_until(lambda: time.sleep(0.1) or runs.get(run_id).tally.done == 148)
        running = project.json("runs", "show", run_id)
        project.cli("runs", "show", run_id)
        refused = project.cli("retry", run_id, code=2)
        started = time.monotonic()
        [cancelled] = project.json("cancel")["runs"]
        assert time.monotonic() - started < 6
    assert "is being worked on" in refused.err
    assert (running["status"], cancelled["status"]) == ("running", "cancelled")
    for key in ("score", "scoredCount", "passedCount", "errorCount", "pendingCount"):
        assert running[key] == cancelled[key]
    assert (running["scoredCount"], running["errorCount"], running["pendingCount"]) == (147, 1, 2)
    escrow = runs.get(run_id).run.escrow
    assert escrow.released_micro_usd > 0
    assert escrow.spent_micro_usd == pytest.approx(cancelled["costUSD"] * 1e6, abs=4)
    assert_balances(escrow)


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("throttle", [("--concurrency", 1), ("--rpm", 120)])
def test_a_throttled_run_holds_up_no_other(project, runs, throttle):
    project.serve(lambda request: Reply("answer", delay=0.5 if request.model == "target" else 0))
    project.judged_suite(200, scorers=["exact-match"])
    slow = runs.queue(*throttle)
    with worker(runs, concurrency=4):
        runs.wait_for_calls(1)
        models = {"target": project.model("quick")}
        project.judged_suite(120, scorers=["exact-match"], models=models, judge=None)
        assert runs.wait_for_end(runs.queue()).status == "completed"
        assert project.calls("target") < 50
        assert runs.get(slow).run.status == "running"


def test_a_cap_stops_a_run_and_a_higher_one_lets_it_go_on(project, runs):
    project.serve()
    models = {"target": project.model("target", max_output_tokens=10)}
    project.judged_suite(170, scorers=["exact-match"], models=models, judge=None)
    run_id = runs.queue("--max-cost", 0.003)
    assert runs.get(run_id).run.escrow.frozen_micro_usd == 3000
    with worker(runs):
        stopped = runs.wait_for_end(run_id)
        assert stopped.status == "stopped"
        assert "of the $0.003 cap is left" in stopped.stop_reason
        assert 2700 < project.calls() * CALL_MICRO_USD == stopped.escrow.spent_micro_usd <= 3000
        assert_balances(stopped.escrow)
        assert runs.queue("--resume", "--max-cost", 1) == run_id
        ended = runs.wait_for_end(run_id)
    assert (ended.status, project.calls()) == ("completed", 170)
    assert ended.escrow.spent_micro_usd == 170 * CALL_MICRO_USD - stopped.escrow.spent_micro_usd


def test_a_worker_that_stops_hands_its_work_on_and_nothing_is_paid_twice(project, runs):
    project.serve(slowly(0.02))
    project.judged_suite(120)
    run_id = runs.queue()
    with worker(runs):
        runs.wait_for_calls(40)
    assert runs.get(run_id).run.status == "running"
    assert project.calls() < 240
    with worker(runs, concurrency=32):
        ended = runs.wait_for_end(run_id)
    assert (ended.status, project.calls()) == ("completed", 240)
    assert ended.escrow.spent_micro_usd == 240 * CALL_MICRO_USD


def test_a_worker_that_was_taken_for_dead_still_completes_the_run(project, runs):
    project.serve(slowly(0.05))
    project.judged_suite(100, scorers=["exact-match"])
    run_id = runs.queue()
    with worker(runs) as living:
        runs.wait_for_calls(20)
        fence_out(runs.database, living.id)
        ended = runs.wait_for_end(run_id)
    assert (ended.status, runs.get(run_id).tally.scored) == ("completed", 100)
    assert runs.paid_twice() <= 8
    assert_balances(ended.escrow)


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
def test_a_worker_reaches_models_by_its_own_configuration(project, runs, monkeypatch):
    def configure(variable):
        project.write(
            "calibrant.toml",
            f'[models.shared]\nmodel = "target"\nbase_url = "{project.server.base_url}"\n'
            f'api_key_env = "{variable}"\n',
        )

    project.serve(slowly(0.02))
    systems = {"bot": {"type": "chat", "model": "shared"}}
    project.judged_suite(12, scorers=["exact-match"], systems=systems)
    monkeypatch.setenv("CALLERS_KEY", "the-callers")
    configure("CALLERS_KEY")
    queued = project.json("run", "suite.yaml", "--background")
    run_id = queued["runs"][0]["id"]
    assert queued["runs"][0]["escrow"] is None
    assert "No escrow is frozen, since a price is unknown." in queued["notices"]
    configure("WORKERS_KEY")
    with worker(runs):
        stopped = runs.wait_for_end(run_id)
        assert (stopped.status, project.calls()) == ("stopped", 0)
        assert "WORKERS_KEY" in stopped.stop_reason
        monkeypatch.setenv("WORKERS_KEY", "the-workers")
        runs.queue("--resume", "--concurrency", 2)
        ended = runs.wait_for_end(run_id)
    assert (ended.status, ended.cost_usd) == ("completed", None)
    assert project.server.peak_concurrency == 2
    assert project.server.requests[0].headers["Authorization"] == "Bearer the-workers"


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
def test_the_last_money_finishes_tests_rather_than_beginning_more(project, runs):
    project.serve(lambda request: Reply(well_behaved(request), usage=(10, 200)))
    project.judged_suite(200)
    run_id = runs.queue("--max-cost", 0.04)
    with worker(runs, concurrency=64):
        assert runs.wait_for_end(run_id).status == "stopped"
    assert project.calls("judge") > 20
    assert project.calls("target") - project.calls("judge") <= 8


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
def test_a_second_ctrl_c_still_frees_the_threads_that_python_waits_for(runs, monkeypatch):
    monkeypatch.setattr(Station, "wait_until_idle", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt), worker(runs):
        station = Station.current
    assert station.closed.is_set()
    assert Station.current is None
