"""Operations that ask systems and judges, or say what that would cost."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from pydantic import Field
from pydantic_core import to_json

from calibrant.domain.record import Record
from calibrant.domain.run import UNDER_WAY, Run
from calibrant.errors import InputError
from calibrant.features.reports.baselines import prepare_rescoring_like
from calibrant.features.reports.conducting import (
    EstimateSettings,
    GradeSettings,
    RunSettings,
    conclude,
    estimate_suite,
    gate,
    grade_table,
    run_suite,
)
from calibrant.features.reports.gating import GateOptions
from calibrant.features.reports.outcome import Outcome
from calibrant.features.runs import resuming
from calibrant.features.runs.estimate import Estimate
from calibrant.features.runs.launch import Launch, is_small
from calibrant.features.runs.lookup import find_run, find_runs, read_rows
from calibrant.features.runs.options import CallOptions, Choices, GradingChoices
from calibrant.features.runs.rescoring import rescore, rescore_by_suite
from calibrant.features.runs.result_view import ResultView
from calibrant.features.suites.loading import load_file, load_stored
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.supplies import in_process_for
from calibrant.operations.operation import operation


class StoredSuite(Record):
    suite: str


class LocalFile(Record):
    path: Path
    columns: dict[str, str] = Field(default_factory=dict)


class MaxTests(Record):
    max_tests: int | None = Field(None, ge=1)
    """The same as `limit`. The lower counts."""


class SuiteChoices(StoredSuite, MaxTests, Choices):
    release_id: str | None = None
    """One more of `releases`."""

    def in_one_spelling(self) -> Self:
        releases = self.releases if self.release_id is None else [*self.releases, self.release_id]
        limit = min(filter(None, [self.limit, self.max_tests]), default=None)
        return self.model_copy(update={"releases": releases, "limit": limit})


class RunSuite(SuiteChoices, RunSettings):
    pass


class RunOutcome(Outcome):
    results: list[ResultView] | None = None
    """Of runs small enough to be done within the request. Each id begins with its run's."""


class RunSuiteFile(LocalFile, RunSettings):
    pass


class EstimateRun(SuiteChoices, EstimateSettings):
    pass


class EstimateRunFile(LocalFile, EstimateSettings):
    pass


class GradeFile(GradeSettings):
    path: Path


class GradeAnswers(GradeSettings):
    rows: list[dict[str, Any]] = Field(min_length=1)
    """Each with an `answer`, and the fields of its test."""
    name: str = Field("answers", min_length=1, max_length=200)
    """What the runs give as their suite."""


class RetryRuns(CallOptions):
    runs: list[str] = Field(min_length=1)
    background: bool = False
    """Queue them for a worker, however few their tests."""


class RescoreRun(GradingChoices, CallOptions):
    run: str
    replace: bool = False
    """The scorers given take the place of the run's, rather than joining them."""
    suite: str | None = None
    """Grade as this stored suite does now."""
    like: str | None = None
    """Grade as this other run was graded."""


class AddJudges(CallOptions):
    run: str
    judges: list[str] = Field(min_length=1, max_length=10)
    scorer_key: str | None = None
    """By default, every scorer that has a judge."""


class GateRuns(CallOptions, GateOptions):
    runs: list[str] = Field(min_length=1)


@operation("POST suites/{suite}/multi-release-run", "spend")
def multi_release_run(caller: Caller, request: RunSuite) -> RunOutcome:
    """Run a stored suite against its systems, or against some releases.

    Under 10 tests, the reply holds the results. Larger runs come back queued: read each by its
    id until it has ended. Those are gated afterwards, with `POST runs/gate`.
    """
    outcome = run_suite(caller, load_stored(caller, request.suite), request.in_one_spelling())
    results = None
    if caller.is_remote and all(_was_done_at_once(run) for run in outcome.runs):
        workspace = caller.workspace
        runs = find_runs(workspace, [run.id for run in outcome.runs])
        results = [ResultView.of(row) for stored in runs for row in read_rows(workspace, stored)]
    return RunOutcome(**dict(outcome), results=results)


@operation(None, "spend")
def run_suite_file(caller: Caller, request: RunSuiteFile) -> Outcome:
    """Run a suite file against its systems."""
    return run_suite(caller, load_file(caller, request.path, request.columns), request)


@operation("POST suites/{suite}/estimate", "read")
def estimate_run(caller: Caller, request: EstimateRun) -> Estimate:
    """Say what running a stored suite would cost, without making a call."""
    suite, request = load_stored(caller, request.suite), request.in_one_spelling()
    return estimate_suite(caller, suite, request)


@operation(None, "read")
def estimate_run_file(caller: Caller, request: EstimateRunFile) -> Estimate:
    """Say what running a suite file would cost, without making a call."""
    suite = load_file(caller, request.path, request.columns)
    return estimate_suite(caller, suite, request)


@operation(None, "spend")
def grade_file(caller: Caller, request: GradeFile) -> Outcome:
    """Grade a table that already holds answers. The runs come back best first."""
    return grade_table(caller, request.path, request.path.stem, request)


@operation("POST grade", "spend")
def grade_answers(caller: Caller, request: GradeAnswers) -> Outcome:
    """Grade rows that already hold answers. The runs come back best first."""
    # As a file, they are read by the same rules as one.
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        path.write_bytes(b"\n".join(map(to_json, request.rows)))
        return grade_table(caller, path, request.name, request)


@operation("POST runs/retry", "spend")
def retry_runs(caller: Caller, request: RetryRuns) -> Outcome:
    """Do what runs lack: tests not reached, errors, and failed scores."""
    launch = Launch(caller, request)
    resuming.resume(launch, find_runs(caller.workspace, request.runs), supplies=in_process_for)
    return conclude(launch, background=request.background)


@operation("POST runs/{run}/rescore", "spend")
def rescore_run(caller: Caller, request: RescoreRun) -> Outcome:
    """Grade a run's stored answers in a new run, paying only for scores that it lacks."""
    source = find_run(caller.workspace, request.run)
    launch = Launch(caller, request)
    if request.like is not None:
        if request.scorers or request.judge or request.suite or request.threshold is not None:
            raise InputError(
                "--like takes the scorers, judge and threshold of another run. Give it or them.",
                field="like",
            )
        model = find_run(caller.workspace, request.like)
        launch = prepare_rescoring_like(caller, source, model, request)
    elif request.suite is not None:
        rescore_by_suite(launch, source, load_stored(caller, request.suite), request)
    else:
        rescore(launch, source, request, replace=request.replace)
    return conclude(launch)


@operation("POST runs/{run}/judges", "spend")
def add_judges(caller: Caller, request: AddJudges) -> Outcome:
    """Have more judges score a run's stored answers, each in a new run that shares its ratings."""
    from calibrant.features.calibration import judging

    launch, source = Launch(caller, request), find_run(caller.workspace, request.run)
    judging.add_judges(launch, source, request.judges, request.scorer_key)
    return conclude(launch)


@operation("POST runs/gate", "spend")
def gate_runs(caller: Caller, request: GateRuns) -> Outcome:
    """Hold finished runs to a gate. It spends only if a baseline must be re-scored."""
    return gate(caller, find_runs(caller.workspace, request.runs), request, request)


def _was_done_at_once(run: Run) -> bool:
    return run.status not in UNDER_WAY and is_small(run.test_count, run.repeats)
