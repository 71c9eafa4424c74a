"""More judges for a run's stored answers."""

from collections.abc import Sequence

from calibrant.domain.suite import ScorerSpec, SuiteSpec
from calibrant.errors import ConflictError, InputError
from calibrant.features.calibration.standards import scorer_of, standard_of
from calibrant.features.runs.default_judges import scorers_of, with_judge
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.planning import plan_grading
from calibrant.features.runs.rescoring import rescore_each
from calibrant.features.workspaces.boundary import check_alias
from calibrant.store.runs import StoredRun


def add_judges(
    launch: Launch, source: StoredRun, judges: Sequence[str], scorer_key: str | None
) -> None:
    """A run for each judge, under the rubrics that ratings are now held to."""
    caller, run, plan = launch.caller, source.run, source.plan
    if not plan.scorers:
        raise ConflictError(
            f"Run {run.id} came from a report, which does not hold its rubrics. Grade it first: "
            f"`calibrant rescore {run.id} --like RUN`."
        )
    chosen = run.scorers if scorer_key is None else [scorer_of(source, scorer_key)]
    standards = {
        info.key: standard_of(caller.workspace, source, info.key).spec
        for info in chosen
        if info.judge
    }
    if not standards:
        raise InputError(
            f"In run {run.id}, {', '.join(info.key for info in chosen)} asks no judge. Add a "
            f"scorer that does: `calibrant rescore {run.id} --scorer llm-correctness`.",
            field="scorerKey",
        )
    suite = caller.workspace.suites.find(run.suite_id) if run.suite_id else None
    models = caller.project.models | (suite.spec.models if suite else {}) | plan.models

    def judged_by(judge: str, spec: ScorerSpec) -> ScorerSpec:
        now = standards.get(spec.reported_key)
        return with_judge(now, judge if scorer_key else None) if now else spec

    plans = []
    for judge in dict.fromkeys(judges):
        check_alias(caller, judge, "judges", models)
        scorers = [judged_by(judge, spec) for spec in scorers_of(plan, keeping_defaults=True)]
        for_the_rest = plan.judge if scorer_key else judge
        spec = SuiteSpec(name=run.suite, scorers=scorers, judge=for_the_rest, models=models)
        plans.append(plan_grading(spec, plan.folder))
    rescore_each(launch, source, plans)
