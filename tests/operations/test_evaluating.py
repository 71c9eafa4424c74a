"""Running a suite as a remote caller, with no worker there."""

import pytest

from calibrant.errors import ConflictError, InputError
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.evaluating import estimate_run, multi_release_run, retry_runs
from calibrant.operations.runs import cancel_run, cancel_suite_runs, delete_run, get_run
from calibrant.store.workspaces import ensure_workspace


@pytest.fixture
def caller(project, any_database):
    project.serve()
    project.judged_suite(12)
    project.run("--limit", 1)
    project.server.requests.clear()
    return Caller(ensure_workspace(any_database, "default"), is_remote=True)


def test_under_ten_tests_come_back_at_once_and_more_are_queued(project, caller):
    small = multi_release_run(caller, suite="support", releaseId="bot@1", maxTests=9, failUnder=1)
    assert (small.runs[0].status, small.runs[0].system) == ("completed", "bot@1")
    assert [result.score for result in small.results] == [1] * 9
    assert small.gates[0].passed

    large = multi_release_run(caller, suite="support", releaseIds=["bot"], maxTests=10, failUnder=1)
    [run] = large.runs
    assert (run.status, run.pending_count, large.results, large.gates) == ("queued", 10, None, [])
    assert "No gate has been applied" in large.notices[-1]
    assert project.calls("target") == 9


def test_tests_can_be_chosen_by_id(caller):
    assert estimate_run(caller, suite="support", testIds=["t3", "t1"]).judge_calls == 2
    outcome = multi_release_run(caller, suite="support", testIds=["t3", "t1"])
    assert [result.test_id for result in outcome.results] == ["t1", "t3"]
    with pytest.raises(InputError, match="t99") as refusal:
        estimate_run(caller, suite="support", testIds=["t1", "t99"])
    assert refusal.value.field == "testIds"


def test_queued_runs_are_cancelled_by_run_or_by_suite_and_can_be_retried(caller):
    first, second = (multi_release_run(caller, suite="support").runs[0].id for _ in range(2))
    with pytest.raises(ConflictError, match="is queued"):
        delete_run(caller, run=first)
    with pytest.raises(ConflictError, match="already queued"):
        retry_runs(caller, runs=[first])
    escrow = cancel_run(caller, run=first).escrow
    assert escrow.released_micro_usd == escrow.frozen_micro_usd > 0
    assert get_run(caller, run=second).status == "queued"
    assert [run.id for run in cancel_suite_runs(caller, suite="support").runs] == [second]
    retried = retry_runs(caller, runs=[first, second]).runs
    assert [run.status for run in retried] == ["queued", "queued"]
    assert retried[0].escrow.frozen_micro_usd == pytest.approx(2 * escrow.frozen_micro_usd, abs=1)


def test_a_gate_is_refused_in_the_background_since_it_could_not_fail(project):
    project.serve()
    project.judged_suite()
    refused = project.cli("run", "suite.yaml", "--background", "--fail-under", 0.5, code=2)
    assert "calibrant gate RUN" in refused.err
    assert project.json("runs")["runs"] == []
