"""Running a suite as a remote caller, with no worker there."""

from functools import partial

import pytest

from calibrant.errors import ConflictError, InputError, NotFoundError
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.operations.evaluating import (
    estimate_run,
    gate_runs,
    grade_answers,
    multi_release_run,
    rescore_run,
    retry_runs,
)
from calibrant.operations.finetune import post_finetune_qa, train_from_qa
from calibrant.operations.runs import cancel_run, cancel_suite_runs, delete_run, get_run
from calibrant.store.workspaces import ensure_workspace
from tests.support.project import numbered_tests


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

    large = multi_release_run(caller, suite="support", releaseIds=["bot"], maxTests=10)
    [run] = large.runs
    assert (run.status, run.pending_count, large.results, large.gates) == ("queued", 10, None, [])
    assert project.calls("target") == 9


def test_a_gate_on_work_that_would_be_queued_is_refused_unless_it_is_left_for_later(project):
    project.serve()
    project.judged_suite(10)
    earlier = project.run("--limit", 1)["id"]
    rows = [test | {"answer": "a"} for test in numbered_tests(10)]
    with open_workspace() as workspace:
        caller = Caller(workspace, is_remote=True)
        run = partial(multi_release_run, caller, suite="support")
        later = run(failUnder=1, gateLater=True)
        assert (later.runs[0].status, later.gates) == ("queued", [])
        assert "No gate has been applied" in later.notices[-1]
        cancel_run(caller, run=later.runs[0].id)
        with pytest.raises(NotFoundError):  # It is checked all the same.
            run(baselines=["run_0"], gateLater=True)

        for start, field in [
            (partial(run, failUnder=0), "failUnder"),
            (partial(run, baselines=[earlier], margin=0.1), "baselines"),
            (partial(run, failUnder=1, maxTests=1, repeats=10), "failUnder"),
            (partial(run, failUnder=1, maxTests=1, background=True), "failUnder"),
            (partial(run, failUnder=1, maxTests=1, batch=True), "failUnder"),
            (partial(run, failUnder=1, resume=True), "failUnder"),
            (partial(grade_answers, caller, rows=rows, failUnder=1), "failUnder"),
        ]:
            with pytest.raises(InputError, match=r"would be queued.*POST runs/gate") as refusal:
                start()
            assert refusal.value.field == field
        assert [each.run.status for each in workspace.runs.latest(9)] == ["cancelled", "completed"]


def test_a_field_that_would_change_nothing_is_refused(project):
    of_a_suite = {"systems": ["a"], "releases": ["a"], "testIds": ["t1"], "tags": ["a"]}
    of_a_suite["excludeTags"] = ["a"]
    rows = [{"question": "Where?", "answer": "Here", "reference": "Here"}]
    with open_workspace() as workspace:
        grade = partial(grade_answers, Caller(workspace, is_remote=True), rows=rows)
        rescore = partial(rescore_run, Caller(workspace, is_remote=True), run="last")
        grade()
        for operation, more in ((grade, {"seed": 1}), (rescore, {"limit": 1, "repeats": 2})):
            for name, value in (of_a_suite | more).items():
                with pytest.raises(InputError) as refusal:
                    operation(**{name: value})
                assert refusal.value.field == name
        for operation, fields in (
            (gate_runs, {"runs": ["last"], "failUnder": 0}),
            (post_finetune_qa, {"suite": "any"}),
            (train_from_qa, {"run": "last"}),
        ):
            with pytest.raises(InputError, match=r"cannot wait .*for a batch"):
                operation(Caller(workspace, is_remote=True), batch=True, **fields)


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
