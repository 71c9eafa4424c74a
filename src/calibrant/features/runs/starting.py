"""New runs of a suite."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from calibrant.domain.system import RecordedSpec
from calibrant.features.releases.setups import resolve_models
from calibrant.features.runs.job import InProcess
from calibrant.features.runs.launch import Draft, Launch
from calibrant.features.runs.lost_sources import notice_lost_sources
from calibrant.features.runs.options import Choices
from calibrant.features.runs.planning import (
    effective_spec,
    plan_grading,
    plan_systems,
    select_tests,
)
from calibrant.features.runs.preflight import check_tests
from calibrant.features.runs.recorded import place_answers, unscored_results
from calibrant.features.suites.loading import LoadedSuite
from calibrant.llm.presets import members_of
from calibrant.store.results import Placed


def draft_runs(
    launch: Launch,
    suite: LoadedSuite,
    choices: Choices,
    in_process: InProcess | None = None,
    *,
    with_suggestions: bool = False,
) -> list[Draft]:
    """A draft for each system. Nothing is stored and no call is made."""
    caller = launch.caller
    spec = effective_spec(caller, suite.spec, choices)
    if in_process and in_process.function:
        grading = plan_grading(spec, str(suite.folder))
        plans = {choices.systems[0]: grading.model_copy(update={"is_function": True})}
    else:
        plans = plan_systems(caller, suite, spec, choices)
    tests = select_tests(suite, choices)
    drafts = []
    for name, plan in plans.items():
        results: Iterable[Placed] = ()
        if plan.system and isinstance(plan.system.spec, RecordedSpec):
            path = Path(plan.system.folder, plan.system.spec.answers)
            answers = place_answers(
                path, tests, caller.listener, is_whole_suite=tests is suite.tests
            )
            results = unscored_results(answers, choices.repeats)
            plan = plan.model_copy(update={"answers_digest": answers.digest})
        if with_suggestions and spec.merger:
            merger = members_of(spec.merger, spec.models)[0]
            models = plan.models | resolve_models([merger], spec.models)
            plan = plan.model_copy(update={"merger": merger, "models": models})
        job = launch.build(name, plan, spec.threshold, in_process)
        check_tests(
            job, tests, suite.source, caller.listener, allow_unscorable=choices.allow_unscorable
        )
        notice_lost_sources(caller, name, plan.system, tests)
        drafts.append(Draft(job, tests, choices.repeats, results))
    return drafts


def start_runs(launch: Launch, suite: LoadedSuite, drafts: Sequence[Draft]) -> None:
    launch.check(draft.job for draft in drafts)  # Before the suite gets a new version.
    stored = suite.stored
    if suite.is_file:
        stored = launch.caller.workspace.suites.put(suite.spec, suite.tests, str(suite.folder))
    launch.create(
        drafts,
        suite=suite.spec.name,
        suite_id=stored.id if stored else None,
        suite_version=stored.version if stored else None,
    )
