"""Operations that ask systems and judges, or say what that would cost."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from pydantic import Field
from pydantic_core import to_json

from calibrant.domain.case import Case
from calibrant.domain.record import Record
from calibrant.domain.run import LARGEST_SEED, UNFINISHED, Run
from calibrant.errors import InputError
from calibrant.features.calibration.nominating import refresh_default_judges
from calibrant.features.releases.versions import find_release
from calibrant.features.reports.baselines import prepare_rescoring_like
from calibrant.features.reports.deciding import appoint_referee, check_decidable
from calibrant.features.reports.gating import GateOptions, Gating
from calibrant.features.reports.outcome import Outcome
from calibrant.features.reports.progress import standing_of
from calibrant.features.runs import resuming
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.estimate import Estimate, estimate, estimate_of_nothing
from calibrant.features.runs.grading import draft_grading
from calibrant.features.runs.launch import QUEUED_FROM, Draft, Launch, is_small
from calibrant.features.runs.lookup import find_run, find_runs, read_rows
from calibrant.features.runs.options import CallOptions, Choices, RunChoices
from calibrant.features.runs.rescoring import rescore, rescore_by_suite
from calibrant.features.runs.result_view import ResultView
from calibrant.features.runs.shuffling import in_random_order
from calibrant.features.runs.starting import draft_runs, start_runs
from calibrant.features.suites.loading import LoadedSuite, load_file, load_stored
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.supplies import in_process_for
from calibrant.operations.operation import operation
from calibrant.store.runs import StoredRun

NOT_GATED = "No gate has been applied, since the work is queued."


class StoredSuite(Record):
    suite: str


class LocalFile(Record):
    path: Path
    columns: dict[str, str] = Field(default_factory=dict)


class RunSettings(RunChoices, CallOptions, GateOptions):
    background: bool = False
    """Queue the runs for a worker, however few their tests."""
    until_decided: bool = False
    """Two systems take the tests in random order, and stop once it is certain which is better."""
    seed: int = Field(0, ge=0, le=LARGEST_SEED)
    """Of that order."""


class SuiteChoices(StoredSuite, Choices):
    release_id: str | None = None
    """One more of `releases`."""
    release_ids: list[str] = Field(default_factory=list)
    """More of `releases`."""
    max_tests: int | None = Field(None, ge=1)
    """The same as `limit`. The lower counts."""

    def in_one_spelling(self) -> Self:
        releases = [*self.releases, *self.release_ids]
        releases += [] if self.release_id is None else [self.release_id]
        limit = min(filter(None, [self.limit, self.max_tests]), default=None)
        return self.model_copy(update={"releases": releases, "limit": limit})


class RunSuite(SuiteChoices, RunSettings):
    pass


class RunOutcome(Outcome):
    results: list[ResultView] | None = None
    """Of runs small enough to be done within the request. Each id begins with its run's."""


class RunSuiteFile(LocalFile, RunSettings):
    pass


class EstimateSettings(Choices, CallOptions):
    background: bool = False
    """Whether the run would be queued, however few its tests."""


class EstimateRun(SuiteChoices, EstimateSettings):
    pass


class EstimateRunFile(LocalFile, EstimateSettings):
    pass


class GradeFile(LocalFile, RunSettings):
    by: str | None = None


class GradeAnswers(RunSettings):
    rows: list[dict[str, Any]] = Field(min_length=1)
    """Each with an `answer`, and the fields of its test."""
    name: str = Field("answers", min_length=1, max_length=200)
    """What the runs give as their suite."""
    columns: dict[str, str] = Field(default_factory=dict)
    by: str | None = None
    """The key that names the system, for a run of each."""


class RetryRuns(CallOptions):
    runs: list[str] = Field(min_length=1)
    background: bool = False
    """Queue them for a worker, however few their tests."""


class RescoreRun(Choices, CallOptions):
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
    id until it has ended.
    """
    outcome = _run(caller, load_stored(caller, request.suite), request.in_one_spelling())
    results = None
    if caller.is_remote and all(_was_done_at_once(run) for run in outcome.runs):
        workspace = caller.workspace
        runs = find_runs(workspace, [run.id for run in outcome.runs])
        results = [ResultView.of(row) for stored in runs for row in read_rows(workspace, stored)]
    return RunOutcome(**dict(outcome), results=results)


@operation(None, "spend")
def run_suite_file(caller: Caller, request: RunSuiteFile) -> Outcome:
    """Run a suite file against its systems."""
    return _run(caller, load_file(caller, request.path, request.columns), request)


@operation("POST suites/{suite}/estimate", "read")
def estimate_run(caller: Caller, request: EstimateRun) -> Estimate:
    """Say what running a stored suite would cost, without making a call."""
    suite, request = load_stored(caller, request.suite), request.in_one_spelling()
    return _estimate(caller, suite, request)


@operation(None, "read")
def estimate_run_file(caller: Caller, request: EstimateRunFile) -> Estimate:
    """Say what running a suite file would cost, without making a call."""
    suite = load_file(caller, request.path, request.columns)
    return _estimate(caller, suite, request)


@operation(None, "spend")
def grade_file(caller: Caller, request: GradeFile) -> Outcome:
    """Grade a table that already holds answers. The runs come back best first."""
    return _grade(caller, request.path, request.path.stem, request)


@operation("POST grade", "spend")
def grade_answers(caller: Caller, request: GradeAnswers) -> Outcome:
    """Grade rows that already hold answers. The runs come back best first."""
    # As a file, they are read by the same rules as one.
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        path.write_bytes(b"\n".join(map(to_json, request.rows)))
        return _grade(caller, path, request.name, request)


def _grade(caller: Caller, path: Path, name: str, request: GradeFile | GradeAnswers) -> Outcome:
    launch, gating = Launch(caller, request), Gating(caller, request)
    drafts = draft_grading(launch, path, name, request.columns, request.by, request)
    if not _resumed(launch, gating, request, name, None, drafts):
        gating.choose_baselines(_tests_by_system(drafts))
        launch.create(_in_order(drafts, request), suite=name)
    return best_first(_finish(launch, gating, background=request.background))


def best_first(outcome: Outcome) -> Outcome:
    ranked = sorted(outcome.runs, key=lambda run: (run.score is None, -(run.score or 0)))
    return outcome.model_copy(update={"runs": ranked})


@operation("POST runs/retry", "spend")
def retry_runs(caller: Caller, request: RetryRuns) -> Outcome:
    """Do what runs lack: tests not reached, errors, and failed scores."""
    launch = Launch(caller, request)
    resuming.resume(launch, find_runs(caller.workspace, request.runs), supplies=in_process_for)
    return _finish(launch, Gating(caller, GateOptions()), background=request.background)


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


@operation("POST runs/{run}/judges", "spend")
def add_judges(caller: Caller, request: AddJudges) -> Outcome:
    """Have more judges score a run's stored answers, each in a new run that shares its ratings."""
    from calibrant.features.calibration import judging

    launch, source = Launch(caller, request), find_run(caller.workspace, request.run)
    judging.add_judges(launch, source, request.judges, request.scorer_key)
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
    drafts = draft_runs(launch, suite, request, with_suggestions=True)
    if not _resumed(launch, gating, request, suite.spec.name, suite, drafts):
        gating.choose_baselines(_tests_by_system(drafts))
        start_runs(launch, suite, _in_order(drafts, request))
    return _finish(launch, gating, background=request.background)


def _in_order(drafts: Sequence[Draft], request: RunSettings) -> Sequence[Draft]:
    if not request.until_decided:
        return drafts
    check_decidable([draft.job.name for draft in drafts], request, request)
    return in_random_order(drafts, request.seed)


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
    if request.until_decided:
        check_decidable([each.run.system for each in runs], request, request, resumed=runs)
    is_decided = request.until_decided and any(each.run.status == "decided" for each in runs)
    is_over = is_decided or all(resuming.lacks_nothing(caller.workspace, each) for each in runs)
    # A system can change unseen, so a job that always resumed would pass on an old run for good.
    if gating.is_asked_for and is_over:
        state = "decided" if is_decided else "complete"
        raise InputError(
            f"There is nothing to resume: run {runs[0].run.id} is {state}. Leave out --resume to "
            f"gate a new run, or gate that one with `calibrant gate {runs[0].run.id}`.",
            field="resume",
        )
    gating.choose_baselines(_tests_of_runs(caller, runs))
    if is_decided:
        caller.listener.notice("These runs have their verdict: nothing more is needed.")
        launch.take_up(runs, [])
    else:
        resuming.resume(launch, runs, suite)
    return True


def _estimate(caller: Caller, suite: LoadedSuite, request: EstimateSettings) -> Estimate:
    if suite.stored and not len(suite.tests):
        releases = [find_release(caller.workspace, each).id for each in request.releases]
        return estimate_of_nothing(suite.source, [*request.systems, *releases])
    if not caller.is_remote:  # A key that only reads writes nothing, and a server has the chore.
        refresh_default_judges(caller.workspace)
    drafts = draft_runs(Launch(caller, request), suite, request, with_suggestions=True)
    is_large = any(max(len(draft.tests), draft.repeats) >= QUEUED_FROM for draft in drafts)
    is_background = request.background or (caller.is_remote and is_large)
    found = estimate(drafts, request.concurrency, batch=request.batch, is_background=is_background)
    unheard = caller.listener.notices if caller.is_remote else []
    return found.model_copy(update={"notes": [*unheard, *found.notes]})


def _finish(launch: Launch, gating: Gating, *, background: bool = False) -> Outcome:
    caller = launch.caller
    appoint_referee(launch)
    if background:
        launch.enqueue()
    elif caller.is_remote:
        launch.begin()
    else:
        with suppress(KeyboardInterrupt):  # The runs then say that they were interrupted.
            wait_for(launch.execute())
    runs = launch.runs()
    if not launch.is_queued:
        return gating.outcome(_with_suggestions(launch, runs), launch.options)
    if gating.is_asked_for:
        ids = " ".join(stored.run.id for stored in runs)
        caller.listener.notice(
            f"{NOT_GATED} When it has ended, give the same "
            f"options to `calibrant gate {ids}`, or to `POST runs/gate`."
        )
    summaries = [standing_of(caller.workspace, stored) for stored in runs]
    return Outcome(runs=summaries, notices=caller.listener.notices)


def _with_suggestions(launch: Launch, runs: list[StoredRun]) -> list[StoredRun]:
    due = [stored for stored in runs if stored.plan.merger and stored.run.status == "completed"]
    if not due:
        return runs
    from calibrant.features.suggestions.merging import suggest_for_new_run

    for stored in due:
        suggest_for_new_run(launch.caller, stored, use_cache=launch.options.cache)
    return launch.runs()


def _was_done_at_once(run: Run) -> bool:
    return run.status not in UNFINISHED and is_small(run)


def _tests_by_system(drafts: Sequence[Draft]) -> dict[str, Iterable[Case]]:
    return {draft.job.name: draft.tests for draft in drafts}


def _tests_of_runs(caller: Caller, runs: Sequence[StoredRun]) -> dict[str, Iterable[Case]]:
    return {stored.run.system: caller.workspace.runs.tests(stored) for stored in runs}
