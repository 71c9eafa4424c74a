"""Operations that ask systems and judges, or say what that would cost."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from calibrant.domain.case import Case
from calibrant.domain.record import Record
from calibrant.errors import InputError
from calibrant.features.releases.versions import find_release
from calibrant.features.reports.baselines import prepare_rescoring_like
from calibrant.features.reports.gating import GateOptions, Gating
from calibrant.features.reports.outcome import Outcome
from calibrant.features.runs import resuming
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.estimate import Estimate, estimate
from calibrant.features.runs.grading import draft_grading
from calibrant.features.runs.launch import Draft, Launch
from calibrant.features.runs.lookup import find_run, find_runs
from calibrant.features.runs.options import CallOptions, Choices
from calibrant.features.runs.rescoring import rescore, rescore_by_suite
from calibrant.features.runs.starting import draft_runs, start_runs
from calibrant.features.suites.loading import LoadedSuite, load_file, load_stored
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import operation
from calibrant.store.runs import StoredRun


class StoredSuite(Record):
    suite: str


class LocalFile(Record):
    path: Path
    columns: dict[str, str] = Field(default_factory=dict)


class RunSettings(Choices, CallOptions, GateOptions):
    resume: bool = False


class RunSuite(StoredSuite, RunSettings):
    pass


class RunSuiteFile(LocalFile, RunSettings):
    pass


class EstimateRun(StoredSuite, Choices, CallOptions):
    pass


class EstimateRunFile(LocalFile, Choices, CallOptions):
    pass


class GradeFile(LocalFile, RunSettings):
    by: str | None = None


class RetryRuns(CallOptions):
    runs: list[str] = Field(min_length=1)


class RescoreRun(Choices, CallOptions):
    run: str
    replace: bool = False
    """The scorers given take the place of the run's, rather than joining them."""
    suite: str | None = None
    """Grade as this stored suite does now."""
    like: str | None = None
    """Grade as this other run was graded."""


class GateRuns(CallOptions, GateOptions):
    runs: list[str] = Field(min_length=1)


@operation("POST suites/{suite}/multi-release-run", "spend")
def run_suite(caller: Caller, request: RunSuite) -> Outcome:
    """Run a stored suite against its systems."""
    return _run(caller, load_stored(caller, request.suite), request)


@operation(None, "spend")
def run_suite_file(caller: Caller, request: RunSuiteFile) -> Outcome:
    """Run a suite file against its systems."""
    return _run(caller, load_file(caller, request.path, request.columns), request)


@operation("POST suites/{suite}/estimate", "read")
def estimate_run(caller: Caller, request: EstimateRun) -> Estimate:
    """Say what running a stored suite would cost, without making a call."""
    suite = load_stored(caller, request.suite)
    return estimate(draft_runs(Launch(caller, request), suite, request), request.concurrency)


@operation(None, "read")
def estimate_run_file(caller: Caller, request: EstimateRunFile) -> Estimate:
    """Say what running a suite file would cost, without making a call."""
    suite = load_file(caller, request.path, request.columns)
    return estimate(draft_runs(Launch(caller, request), suite, request), request.concurrency)


@operation(None, "spend")
def grade_file(caller: Caller, request: GradeFile) -> Outcome:
    """Grade a table that already holds answers. The runs come back best first."""
    launch, gating, name = Launch(caller, request), Gating(caller, request), request.path.stem
    drafts = draft_grading(launch, request.path, request.columns, request.by, request)
    if not _resumed(launch, gating, request, name, None, drafts):
        gating.choose_baselines(_tests_by_system(drafts))
        launch.create(drafts, suite=name)
    outcome = _finish(launch, gating)
    ranked = sorted(outcome.runs, key=lambda run: (run.score is None, -(run.score or 0)))
    return outcome.model_copy(update={"runs": ranked})


@operation("POST runs/retry", "spend")
def retry_runs(caller: Caller, request: RetryRuns) -> Outcome:
    """Do what runs lack: tests not reached, errors, and failed scores."""
    launch = Launch(caller, request)
    resuming.resume(launch, find_runs(caller.workspace, request.runs))
    return _finish(launch, Gating(caller, GateOptions()))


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
    return _finish(launch, Gating(caller, GateOptions()))


@operation("POST runs/gate", "spend")
def gate_runs(caller: Caller, request: GateRuns) -> Outcome:
    """Hold finished runs to a gate. It spends only if a baseline must be re-scored."""
    runs, gating = find_runs(caller.workspace, request.runs), Gating(caller, request)
    if not gating.is_asked_for:
        raise InputError("A gate needs --fail-under, --baseline or both.", field="failUnder")
    gating.choose_baselines(_tests_of_runs(caller, runs))
    return gating.outcome(runs, request)


def _run(caller: Caller, suite: LoadedSuite, request: RunSettings) -> Outcome:
    launch, gating = Launch(caller, request), Gating(caller, request)
    drafts = draft_runs(launch, suite, request)
    if not _resumed(launch, gating, request, suite.spec.name, suite, drafts):
        gating.choose_baselines(_tests_by_system(drafts))
        start_runs(launch, suite, drafts)
    return _finish(launch, gating)


def _resumed(
    launch: Launch,
    gating: Gating,
    request: RunSettings,
    name: str,
    suite: LoadedSuite | None,
    drafts: Sequence[Draft],
) -> bool:
    if not request.resume:
        return False
    caller = launch.caller
    releases = [find_release(caller.workspace, each).id for each in request.releases]
    runs = resuming.runs_to_resume(caller, name, request.systems + releases, suite, drafts)
    if not runs:
        return False
    # A system can change unseen, so a job that always resumed would pass on an old run for good.
    if gating.is_asked_for and all(resuming.lacks_nothing(caller.workspace, each) for each in runs):
        raise InputError(
            f"There is nothing to resume: run {runs[0].run.id} is complete. Leave out --resume to "
            f"gate a new run, or gate that one with `calibrant gate {runs[0].run.id}`.",
            field="resume",
        )
    gating.choose_baselines(_tests_of_runs(caller, runs))
    resuming.resume(launch, runs, suite)
    return True


def _finish(launch: Launch, gating: Gating) -> Outcome:
    with suppress(KeyboardInterrupt):  # The runs then say that they were interrupted.
        wait_for(launch.execute())
    return gating.outcome(launch.runs(), launch.options)


def _tests_by_system(drafts: Sequence[Draft]) -> dict[str, Iterable[Case]]:
    return {draft.job.name: draft.tests for draft in drafts}


def _tests_of_runs(caller: Caller, runs: Sequence[StoredRun]) -> dict[str, Iterable[Case]]:
    return {stored.run.system: caller.workspace.runs.tests(stored) for stored in runs}
