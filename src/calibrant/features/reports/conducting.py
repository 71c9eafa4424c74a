"""From a request to its outcome: start or resume the runs, wait or queue, then gate."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from calibrant.domain.case import Case
from calibrant.domain.findings import ranked
from calibrant.domain.run import LARGEST_SEED, WHOLE
from calibrant.domain.suite import SuiteSpec
from calibrant.errors import InputError
from calibrant.features.calibration.nominating import refresh_default_judges
from calibrant.features.releases.versions import find_release
from calibrant.features.reports.gating import GateOptions, Gating
from calibrant.features.reports.outcome import Outcome, summary_so_far
from calibrant.features.reports.until_decided import appoint_referee, check_decidable
from calibrant.features.runs import resuming
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.estimate import Estimate, estimate, estimate_of_nothing
from calibrant.features.runs.launch import QUEUED_FROM, Draft, Launch, is_small
from calibrant.features.runs.options import CallOptions, Choices, TableChoices
from calibrant.features.runs.shuffling import in_random_order
from calibrant.features.runs.starting import draft_runs, start_runs
from calibrant.features.runs.table_grading import draft_grading
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.workspaces.caller import Caller
from calibrant.store.runs import StoredRun

NOT_GATED = "No gate has been applied, since the work is queued."


class LaunchSettings(CallOptions, GateOptions):
    resume: bool = False
    background: bool = False
    """Queue the runs for a worker, however few their tests."""
    gate_later: bool = False
    """If the runs are queued, only check the gate's fields: you will apply it with
    `POST runs/gate`. Otherwise a gate on queued runs is refused."""
    until_decided: bool = False
    """Two systems take the tests in random order, and stop once it is certain which is better."""
    seed: int = Field(0, ge=0, le=LARGEST_SEED)
    """Of that order."""


class RunSettings(Choices, LaunchSettings):
    pass


class GradeSettings(TableChoices, LaunchSettings):
    columns: dict[str, str] = Field(default_factory=dict)
    by: str | None = None
    """The column that names the system, for a run of each."""


class EstimateSettings(Choices, CallOptions):
    background: bool = False
    """Whether the run would be queued, however few its tests."""


def run_suite(caller: Caller, suite: LoadedSuite, request: RunSettings) -> Outcome:
    launch, gating = Launch(caller, request), Gating(caller, request)
    choices = resuming.choices_for_drafting(caller, suite.spec, request, resume=request.resume)
    drafts = draft_runs(launch, suite, choices, with_suggestions=True)
    named = request.systems + [find_release(caller.workspace, each).id for each in request.releases]
    if not _resumed(launch, gating, request, suite.spec.name, suite, drafts, named):
        _refuse_unapplied_gate(launch, gating, request, drafts)
        gating.choose_baselines(_tests_by_system(drafts))
        start_runs(launch, suite, _in_order(drafts, request))
    return conclude(launch, gating, background=request.background)


def grade_table(caller: Caller, path: Path, name: str, request: GradeSettings) -> Outcome:
    launch, gating = Launch(caller, request), Gating(caller, request)
    spec = SuiteSpec(name=name)
    choices = resuming.choices_for_drafting(caller, spec, request, resume=request.resume)
    drafts = draft_grading(launch, path, name, request.columns, request.by, choices)
    if not _resumed(launch, gating, request, name, None, drafts, []):
        _refuse_unapplied_gate(launch, gating, request, drafts)
        gating.choose_baselines(_tests_by_system(drafts))
        launch.create(_in_order(drafts, request), suite=name)
    return best_first(conclude(launch, gating, background=request.background))


def best_first(outcome: Outcome) -> Outcome:
    return outcome.model_copy(update={"runs": ranked(outcome.runs)})


def estimate_suite(caller: Caller, suite: LoadedSuite, request: EstimateSettings) -> Estimate:
    if suite.stored and not len(suite.tests):
        releases = [find_release(caller.workspace, each).id for each in request.releases]
        return estimate_of_nothing(suite.source, [*request.systems, *releases])
    if not caller.is_remote:  # A key that only reads writes nothing, and a server has the chore.
        refresh_default_judges(caller.workspace)
    drafts = draft_runs(Launch(caller, request), suite, request, with_suggestions=True)
    is_large = not all(is_small(len(draft.tests), draft.repeats) for draft in drafts)
    is_background = request.background or (caller.is_remote and is_large)
    found = estimate(drafts, request.concurrency, batch=request.batch, is_background=is_background)
    unheard = caller.listener.notices if caller.is_remote else []
    return found.model_copy(update={"notes": [*unheard, *found.notes]})


def gate(
    caller: Caller, runs: Sequence[StoredRun], asked: GateOptions, options: CallOptions
) -> Outcome:
    gating = Gating(caller, asked)
    if not gating.is_asked_for:
        raise InputError("A gate needs --fail-under, --baseline or both.", field="failUnder")
    if caller.is_remote and options.batch:
        raise InputError(
            "A server gates within the request, and cannot wait for a batch. Leave it out, or "
            "first re-score the baseline by batch, with `like` set to the run to be gated.",
            field="batch",
        )
    gating.choose_baselines(_tests_of_runs(caller, runs))
    return gating.outcome(runs, options)


def conclude(launch: Launch, gating: Gating | None = None, *, background: bool = False) -> Outcome:
    """Do the launch's runs, or queue them, and say what came of it."""
    caller = launch.caller
    gating = gating or Gating(caller, GateOptions())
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
    summaries = [summary_so_far(caller.workspace, stored) for stored in runs]
    return Outcome(runs=summaries, notices=caller.listener.notices)


def _refuse_unapplied_gate(
    launch: Launch, gating: Gating, request: LaunchSettings, drafts: Sequence[Draft] = ()
) -> None:
    """A reply with no failed gate in it would be taken for a pass."""
    is_queued = request.background or (launch.caller.is_remote and launch.may_take_long(drafts))
    if gating.is_asked_for and is_queued and not request.gate_later:
        field = "baselines" if request.fail_under is None else "failUnder"
        raise InputError(
            f"This work would be queued, as it is from {QUEUED_FROM} tests or repeats and with "
            f"`batch` or `background`, so its reply could hold no gate. Leave out `{field}`, or "
            "add `gateLater: true`; once the runs have ended, send the gate to `POST runs/gate`.",
            field=field,
        )


def _in_order(drafts: Sequence[Draft], request: LaunchSettings) -> Sequence[Draft]:
    if not request.until_decided:
        if request.seed:
            raise InputError("`seed` orders the tests for `untilDecided`. Add that.", field="seed")
        return drafts
    check_decidable([draft.job.name for draft in drafts], request, request)
    return in_random_order(drafts, request.seed)


def _resumed(
    launch: Launch,
    gating: Gating,
    request: LaunchSettings,
    name: str,
    suite: LoadedSuite | None,
    drafts: Sequence[Draft],
    systems: Sequence[str],
) -> bool:
    if not request.resume:
        return False
    caller = launch.caller
    runs = resuming.runs_to_resume(caller, name, systems, suite, drafts)
    if not runs:
        return False
    if request.until_decided:
        check_decidable([each.run.system for each in runs], request, request, resumed=runs)
    # A process can die between the two runs' endings. Resumed, they reach their verdict again.
    statuses = {each.run.status for each in runs}
    is_decided = request.until_decided and "decided" in statuses and statuses <= set(WHOLE)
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
        _refuse_unapplied_gate(launch, gating, request)
    return True


def _with_suggestions(launch: Launch, runs: list[StoredRun]) -> list[StoredRun]:
    due = [stored for stored in runs if stored.plan.merger and stored.run.status == "completed"]
    if not due:
        return runs
    from calibrant.features.suggestions.merging import suggest_for_new_run

    for stored in due:
        suggest_for_new_run(launch.caller, stored, use_cache=launch.options.cache)
    return launch.runs()


def _tests_by_system(drafts: Sequence[Draft]) -> dict[str, Iterable[Case]]:
    return {draft.job.name: draft.tests for draft in drafts}


def _tests_of_runs(caller: Caller, runs: Sequence[StoredRun]) -> dict[str, Iterable[Case]]:
    return {stored.run.system: caller.workspace.runs.tests(stored) for stored in runs}
