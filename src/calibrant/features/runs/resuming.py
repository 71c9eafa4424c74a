"""Taking up stored runs again: to finish them, or to try their failures once more."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from calibrant.domain.model import CallLimits, ModelSpec
from calibrant.domain.record import Spec
from calibrant.domain.run import Plan
from calibrant.domain.suite import SuiteSpec
from calibrant.errors import ConflictError
from calibrant.features.releases.setups import has_other_code, resolve_models
from calibrant.features.runs.job import InProcess, Job
from calibrant.features.runs.launch import Launch
from calibrant.features.suites.loading import LoadedSuite
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

Reached = TypeVar("Reached", bound=Spec)

# What a user mends after a run has stopped. None of it changes what is asked or how it is graded.
_MENDABLE = {
    *CallLimits.model_fields,
    *("base_url", "api_key_env", "price", "max_output_tokens", "url", "headers"),
}


def runs_to_resume(workspace: Workspace, suite: str, systems: Sequence[str]) -> list[StoredRun]:
    """The suite's last unfinished run, or else its last, with those started beside it."""
    for unfinished in (True, False):
        for last in workspace.runs.latest(
            1, suite=suite, systems=systems, unfinished=unfinished, rescored=False
        ):
            together = workspace.runs.of_launch(last.launch_id)
            return [stored for stored in together if stored.run.system in systems or not systems]
    return []


def resume(
    launch: Launch,
    runs: Sequence[StoredRun],
    suite: LoadedSuite | None = None,
    in_process: InProcess | None = None,
) -> None:
    """The runs keep their own tests and scorers. `suite` tells how to reach their models now."""
    caller = launch.caller
    work = []
    for stored in runs:
        run, plan = stored.run, stored.plan
        done_count = caller.workspace.runs.tally(stored).done_count
        if run.status == "completed" and done_count == run.test_count * run.repeats:
            caller.listener.notice(f"Run {run.id} ({run.system}) is complete: nothing is missing.")
            continue
        if suite:
            plan = _mended(plan, run.system, suite.spec.with_shared(caller.project))
        job = launch.build(run.system, plan, run.threshold, in_process)
        _require_same_grading(job, stored)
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
    if suite and _has_changed(caller.workspace, suite, runs[0]):
        caller.listener.notice(
            f"{suite.source} has changed since run {runs[0].run.id} began. The run keeps the "
            "tests, prompts and scorers that it began with; start a new run to use the new ones."
        )
    launch.take_up(runs, work)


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


def _require_same_grading(job: Job, stored: StoredRun) -> None:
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


def _has_changed(workspace: Workspace, suite: LoadedSuite, stored: StoredRun) -> bool:
    run = stored.run
    then = workspace.suites.find(run.suite_id, run.suite_version) if run.suite_id else None
    if then is None:
        return False
    return then.spec != suite.spec or not workspace.suites.has_tests(then, suite.tests)
