"""Taking up stored runs again: to finish them, or to try their failures once more."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from calibrant.domain.model import CallLimits, ModelSpec
from calibrant.domain.record import Spec
from calibrant.domain.run import WHOLE, Plan
from calibrant.domain.score import ScorerInfo
from calibrant.domain.suite import SuiteSpec
from calibrant.errors import ConflictError, InputError
from calibrant.features.releases.setups import has_other_code, resolve_models
from calibrant.features.runs.default_judges import Nominated
from calibrant.features.runs.job import InProcess, Job
from calibrant.features.runs.launch import Draft, Launch
from calibrant.features.runs.options import GradingChoices
from calibrant.features.runs.planning import effective_spec
from calibrant.features.runs.shuffling import random_order, reordered_tests
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.workspaces.caller import Caller
from calibrant.store.calibration.default_judges import read_nominations
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

Chosen = TypeVar("Chosen", bound=GradingChoices)
Reached = TypeVar("Reached", bound=Spec)

LOOKED_BACK = 100
"""How many unfinished runs are searched for one to resume."""

# What a user mends after a run has stopped. None of it changes what is asked or how it is graded.
_MENDABLE = {
    *CallLimits.model_fields,
    *("base_url", "api_key_env", "price", "max_output_tokens", "url", "headers"),
    *("batch", "vertex"),
}


def choices_for_drafting(
    caller: Caller, suite: SuiteSpec, choices: Chosen, *, resume: bool
) -> Chosen:
    """To resume where no judge is left, the default judges that the suite's runs began with."""
    if not resume or (spec := effective_spec(caller, suite, choices)).judge:
        return choices
    found = caller.workspace.runs.latest(
        LOOKED_BACK, suite=spec.name, unfinished=True, rescored=False
    )
    former = {
        scorer.reported_key: scorer.judge
        for stored in reversed(found)
        for scorer in stored.plan.scorers
        if scorer.reported_key in stored.plan.nominated
    }
    scorers = [
        Nominated(**dict(scorer) | {"judge": former[scorer.reported_key]})
        if not scorer.judge and scorer.reported_key in former
        else scorer
        for scorer in spec.scorers
    ]
    return choices.model_copy(update={"scorers": scorers})


def runs_to_resume(
    caller: Caller,
    name: str,
    systems: Sequence[str],
    suite: LoadedSuite | None,
    drafts: Sequence[Draft],
) -> list[StoredRun]:
    """The last unfinished run of this suite or table, with those started beside it.

    With none, the last run, if it is what `drafts` would run again. Names alone do not tell:
    any number of files are called suite.yaml.
    """
    store = caller.workspace.runs
    withdrawn = _withdrawn_among(caller, drafts[0].job.scorers) if drafts else []
    for unfinished, limit in ((True, LOOKED_BACK), (False, 1)):
        found = store.latest(
            limit, suite=name, systems=systems, unfinished=unfinished, rescored=False
        )
        for launch_id in dict.fromkeys(stored.launch_id for stored in found):
            runs = [s for s in store.of_launch(launch_id) if s.run.system in systems or not systems]
            is_same = all(_is_as_drafted(caller, stored, suite, drafts) for stored in runs)
            if is_same and (
                unfinished or (len(runs) == len(drafts) and not runs[0].plan.is_function)
            ):
                if withdrawn or runs[0].run.scorers != drafts[0].job.scorers:
                    caller.listener.notice(
                        f"The default judge has changed, but run {runs[0].run.id} keeps the judge "
                        "that it began with."
                    )
                return runs
            if unfinished and suite and _is_of_suite(runs, suite):
                caller.listener.notice(
                    f"{suite.source}, or what the command asks, has changed since run "
                    f"{runs[0].run.id} began. The run keeps the tests, repeats, systems and "
                    "scorers that it began with; leave out --resume for a new one."
                )
                return runs
    if withdrawn:
        raise InputError(
            f"There is no run of {name!r}, as it is now, to resume, and a new one has no judge: "
            f"{withdrawn[0].judge} is no longer the default. Pass --judge, or set `judge` in "
            "calibrant.toml.",
            field="judge",
        )
    caller.listener.notice(
        f"There is no run of {name!r}, as it is now, to resume: a new one starts."
    )
    return []


def _withdrawn_among(caller: Caller, scorers: Sequence[ScorerInfo]) -> list[ScorerInfo]:
    """Those whose judge was the default, and no longer is."""
    defaults = read_nominations(caller.workspace).judges
    in_force = {(each.scorer_key, each.rubric_version, each.judge) for each in defaults}
    return [
        info
        for info in scorers
        if info.is_default_judge and (info.key, info.version, info.judge) not in in_force
    ]


def _is_of_suite(runs: Sequence[StoredRun], suite: LoadedSuite) -> bool:
    """Whether they came from its folder, and have a system to ask rather than a file of answers."""
    plans = [stored.plan for stored in runs]
    if plans[0].external_target:  # Running a suite never sends its questions to a third party.
        return False
    return plans[0].folder == str(suite.folder) and not all(plan.answers_digest for plan in plans)


def _is_as_drafted(
    caller: Caller, stored: StoredRun, suite: LoadedSuite | None, drafts: Sequence[Draft]
) -> bool:
    run, plan = stored.run, stored.plan
    draft = next((each for each in drafts if each.job.name == run.system), None)
    if draft is None:
        return False
    if suite:
        plan = _mended(plan, run.system, suite.spec.with_shared(caller.project))
    job = draft.job
    # A new default judge is no change to what was asked for. The run keeps the one it began with.
    by_default = {*plan.nominated, *job.plan.nominated} if plan.judge == job.plan.judge else set()
    then = (_as_asked(run.scorers, by_default), run.threshold, run.repeats, _answering(plan))
    now = (_as_asked(job.scorers, by_default), job.threshold, draft.repeats, _answering(job.plan))
    tests = draft.tests
    if then == now and run.order_seed is not None:
        tests = reordered_tests(tests, random_order(tests, run.order_seed))
    return then == now and caller.workspace.runs.has_tests(stored, tests)


def _as_asked(scorers: Sequence[ScorerInfo], by_default: set[str]) -> list[ScorerInfo]:
    unjudged = {"judge": None, "is_default_judge": False}
    return [
        info.model_copy(update=unjudged) if info.key in by_default else info for info in scorers
    ]


def _answering(plan: Plan) -> str | None:
    return plan.answers_digest or (plan.system.digest if plan.system else None)


def lacks_nothing(workspace: Workspace, stored: StoredRun) -> bool:
    return stored.run.status == "completed" and workspace.runs.lacks_nothing(stored)


def resume(
    launch: Launch,
    runs: Sequence[StoredRun],
    suite: LoadedSuite | None = None,
    in_process: InProcess | None = None,
    supplies: Callable[[Caller, StoredRun], InProcess] | None = None,
) -> None:
    """The runs keep their own tests and scorers. `suite` tells how to reach their models now."""
    caller = launch.caller
    work = []
    for stored in runs:
        run, plan = stored.run, stored.plan
        if lacks_nothing(caller.workspace, stored):
            caller.listener.notice(f"Run {run.id} ({run.system}) is complete: nothing is missing.")
            continue
        if suite:
            plan = _mended(plan, run.system, suite.spec.with_shared(caller.project))
        if plan.until_decided and not _is_undecided_pair(runs):
            plan = plan.model_copy(update={"until_decided": False})
            if run.is_sample:
                caller.listener.notice(f"Run {run.id} ({run.system}) now takes all its tests.")
        supplied = supplies(caller, stored) if supplies else in_process
        job = launch.build(run.system, plan, run.threshold, supplied)
        require_same_grading(job, stored)
        if plan.is_function and not job.harness.system:
            raise ConflictError(
                f"Run {run.id} asked a function in a program of yours. "
                "Continue it from there, with `calibrant.evaluate(..., resume=True)`."
            )
        if plan.system and has_other_code(plan.system):
            caller.listener.notice(
                f"The code of {run.system!r} has changed since run {run.id} began, so the run will "
                "hold answers from both versions. Start a new run for a clean result."
            )
        work.append((job, stored))
    launch.take_up(runs, work)


def _is_undecided_pair(runs: Sequence[StoredRun]) -> bool:
    is_pair = len(runs) == 2 and runs[0].launch_id == runs[1].launch_id
    statuses = {stored.run.status for stored in runs}
    return is_pair and not statuses <= set(WHOLE)


def with_current_project(caller: Caller, stored: StoredRun) -> Plan:
    """The run's plan, reaching what it took from `calibrant.toml` as that file now says."""
    run, project = stored.run, caller.project
    suite = caller.workspace.suites.find(run.suite_id, run.suite_version) if run.suite_id else None
    own = suite.spec if suite else SuiteSpec(name=run.suite)
    shared = {
        "models": {name: spec for name, spec in project.models.items() if name not in own.models},
        "systems": {
            name: spec for name, spec in project.systems.items() if name not in own.systems
        },
    }
    return _mended(stored.plan, run.system, own.model_copy(update=shared))


def _mended(plan: Plan, system: str, current: SuiteSpec) -> Plan:
    setup = plan.system
    if setup and not plan.release:
        spec, spec_now = setup.spec, current.systems.get(system)
        if type(spec_now) is type(spec):
            spec = _with_mendable(spec, spec_now)
        models = _mended_models(setup.models, current)
        setup = setup.model_copy(update={"spec": spec, "models": models})
    return plan.model_copy(update={"system": setup, "models": _mended_models(plan.models, current)})


def _mended_models(then: Mapping[str, ModelSpec], current: SuiteSpec) -> dict[str, ModelSpec]:
    still_named = [name for name in then if name in current.models or ":" in name]
    return dict(then) | {
        name: _with_mendable(then[name], now)
        for name, now in resolve_models(still_named, current.models).items()
        if (now.model, now.api) == (then[name].model, then[name].api)
    }


def _with_mendable(then: Reached, now: object) -> Reached:
    names = _MENDABLE.intersection(type(then).model_fields)
    return then.model_copy(update={name: getattr(now, name) for name in names})


def require_same_grading(job: Job, stored: StoredRun) -> None:
    run = stored.run
    if not job.scorers:
        raise ConflictError(
            f"Run {run.id} came from a report, which does not say how to reach its system or "
            f"judge. Grade its answers with `calibrant rescore {run.id} --like RUN`."
        )
    for now, then in zip(job.scorers, run.scorers, strict=True):
        if not now.grades_like(then):
            raise ConflictError(
                f"The scorer {now.key!r} has changed since run {run.id} began, and one run cannot "
                f"mix two versions. `calibrant rescore {run.id}` grades its answers anew."
            )
