"""New runs that grade another run's stored answers. The system is not asked again."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from calibrant.domain.case import Case, identity
from calibrant.domain.record import digest
from calibrant.domain.result import Result
from calibrant.domain.run import Plan
from calibrant.domain.suite import Suite, SuiteSpec
from calibrant.errors import InputError
from calibrant.features.runs.default_judges import scorers_of
from calibrant.features.runs.job import Job
from calibrant.features.runs.launch import Draft, Launch
from calibrant.features.runs.options import GradingChoices
from calibrant.features.runs.planning import configured, effective_spec, plan_grading
from calibrant.features.runs.preflight import check_tests
from calibrant.features.suites.loading import LoadedSuite
from calibrant.store.results import Placed
from calibrant.store.runs import StoredRun
from calibrant.store.spool import Spool
from calibrant.store.workspaces import Workspace


def rescore(launch: Launch, source: StoredRun, choices: GradingChoices, *, replace: bool) -> None:
    """With the run's own scorers and those chosen; or, on `replace`, with those chosen alone."""
    run, plan = source.run, source.plan
    own_scorers = scorers_of(plan, keeping_defaults=choices.judge is None)
    kept = [] if replace else own_scorers
    chosen = [configured(scorer, own_scorers) for scorer in choices.scorers]
    suite = launch.caller.workspace.suites.find(run.suite_id) if run.suite_id else None
    own = SuiteSpec(
        name=run.suite,
        scorers=list({scorer.reported_key: scorer for scorer in kept + chosen}.values()),
        models=(suite.spec.models if suite else {}) | plan.models,
        threshold=run.threshold,
    )
    tests = Spool(Case, launch.caller.workspace.runs.tests(source))
    folder = Path(plan.folder or launch.caller.folder)
    as_suite = LoadedSuite(own, tests, folder, f"run {run.id}")
    # The run's judge stays as if it had been chosen: it need not have come from any suite.
    grading = choices.model_copy(update={"scorers": [], "judge": choices.judge or plan.judge})
    rescore_by_suite(launch, source, as_suite, grading)


def rescore_by_suite(
    launch: Launch, source: StoredRun, suite: LoadedSuite, choices: GradingChoices
) -> None:
    """With the scorers, judge and references that the suite has now."""
    caller = launch.caller
    spec = effective_spec(caller, suite.spec, choices)
    job = launch.build(source.run.system, plan_grading(spec, str(suite.folder)), spec.threshold)
    tests = _asked_in(caller.workspace, source, suite.tests, suite.source)
    check_tests(
        job, tests, suite.source, caller.listener, allow_unscorable=choices.allow_unscorable
    )
    _create(launch, source, [job], tests, version_of=suite.stored)


def rescore_like(
    launch: Launch, source: StoredRun, model: StoredRun, stale_keys: Collection[str] = ()
) -> None:
    """With the scorers, judges and references of the run `model`."""
    if not model.plan.scorers:
        raise InputError(
            f"Run {model.run.id} came from a report, which does not say how to reach its judge. "
            f"Re-score the other way round: `calibrant rescore {model.run.id} --like "
            f"{source.run.id}`."
        )
    workspace = launch.caller.workspace
    tests = _asked_in(workspace, source, workspace.runs.tests(model), f"run {model.run.id}")
    grading = Plan(
        **model.plan.model_dump(
            include={"scorers", "judge", "nominated", "models", "folder"}, exclude_defaults=True
        )
    )
    job = launch.build(source.run.system, grading, model.run.threshold)
    _create(launch, source, [job], tests, stale_keys=stale_keys)


def rescore_each(launch: Launch, source: StoredRun, plans: Iterable[Plan]) -> None:
    """A run for each plan, all under one cap. They try out graders, and are incidental."""
    jobs = [launch.build(source.run.system, plan, source.run.threshold) for plan in plans]
    tests = Spool(Case, launch.caller.workspace.runs.tests(source))
    _create(launch, source, jobs, tests, is_incidental=True)


def _asked_in(
    workspace: Workspace, source: StoredRun, cases: Iterable[Case], origin: str
) -> Spool[Case]:
    """Those of `cases` whose question the run asked, under the same id."""
    asked = set(map(identity, workspace.runs.tests(source)))
    tests = Spool(Case, (case for case in cases if identity(case) in asked))
    if not len(tests):
        raise InputError(f"Run {source.run.id} has no test in common with {origin}.")
    return tests


def _create(
    launch: Launch,
    source: StoredRun,
    jobs: Iterable[Job],
    tests: Spool[Case],
    *,
    stale_keys: Collection[str] = (),
    version_of: Suite | None = None,
    is_incidental: bool = False,
) -> None:
    run = source.run
    if run.is_sample:
        raise InputError(
            f"Run {run.id} was begun with --until-decided and has not taken all its tests. Graded "
            f"anew, it would pass for a whole run. Finish it first: `calibrant retry {run.id}`.",
            field="run",
        )
    earlier = {info.key: info for info in run.scorers if info.key not in stale_keys}
    places = {identity(case): (at, _grounds(case)) for at, case in enumerate(tests)}

    def carried_over(job: Job) -> Iterator[Placed]:
        valid_keys = {
            info.key
            for info in job.scorers
            if info.key in earlier and info.grades_like(earlier[info.key])
        }
        for _, case, result in launch.caller.workspace.runs.slots(source):
            if place := places.get(identity(case)):
                position, grounds = place
                keys = valid_keys if grounds == _grounds(case) else set()
                scores = {key: score for key, score in result.scores.items() if key in keys}
                yield (
                    position,
                    Result(
                        repeat=result.repeat,
                        answer=result.answer,
                        error=result.error,
                        scores=scores,
                    ),
                )

    launch.create(
        [Draft(job, tests, run.repeats, carried_over(job)) for job in jobs],
        suite=version_of.name if version_of else run.suite,
        suite_id=version_of.id if version_of else run.suite_id,
        suite_version=version_of.version if version_of else run.suite_version,
        rescored_from=run,
        is_incidental=is_incidental,
    )


def has_other_references(workspace: Workspace, source: StoredRun, model: StoredRun) -> bool:
    """Whether a question that both runs asked was graded against different expectations."""
    if source.test_set == model.test_set:
        return False
    then = {identity(case): _grounds(case) for case in workspace.runs.tests(source)}
    return any(
        then.get(identity(case)) not in (None, _grounds(case))
        for case in workspace.runs.tests(model)
    )


def _grounds(case: Case) -> str:
    """A digest of what a scorer may hold the answer to its question against."""
    return digest(case.model_dump(exclude={"question", "tags", "group"}))
