"""From a suite and a caller's choices to the tests to run and a plan for each system."""

from collections.abc import Iterable, Sequence
from itertools import islice

from calibrant.domain.case import Case
from calibrant.domain.release import slug_of
from calibrant.domain.run import Plan
from calibrant.domain.suite import ScorerSpec, SuiteSpec
from calibrant.errors import InputError, choices_hint
from calibrant.features.releases.setups import resolve_judges, set_up, system_names
from calibrant.features.releases.versions import find_usable_release
from calibrant.features.runs.default_judges import (
    Nominated,
    note_defaults_passed_over,
    with_default_judges,
)
from calibrant.features.runs.options import Choices, GradingChoices
from calibrant.features.suites.editing import changed_spec
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.files.remarks import excerpt
from calibrant.scorers.registry import default_scorers
from calibrant.store.spool import Spool


def effective_spec(caller: Caller, spec: SuiteSpec, choices: GradingChoices) -> SuiteSpec:
    """The caller's choices win over the suite, and the suite over `calibrant.toml`.

    The workspace's default judges come after the suite's `judge`, and before its `fallback_judge`.
    """
    is_pinned = bool(choices.judge or spec.judge)
    spec = spec.with_shared(caller.project)
    check_alias(caller, choices.judge, "judge", spec.models)
    judge = choices.judge or spec.judge or spec.merger
    scorers = [configured(chosen, spec.scorers) for chosen in choices.scorers] or spec.scorers
    scorers = scorers or default_scorers(has_judge=judge is not None)
    if not is_pinned:
        scorers = with_default_judges(caller, scorers, spec.models)
    elif spec.judge and not choices.judge:
        note_defaults_passed_over(caller, scorers, spec.judge, spec.models)
    changes = {
        "judge": judge,
        "scorers": scorers,
        "threshold": spec.threshold if choices.threshold is None else choices.threshold,
    }
    return changed_spec(spec, changes)


def configured(chosen: ScorerSpec, known: Sequence[ScorerSpec]) -> ScorerSpec:
    """A bare name means the scorer already set up under that key, if there is one."""
    if chosen.model_fields_set != {"type"}:
        return chosen
    return next((scorer for scorer in known if scorer.reported_key == chosen.type), chosen)


def plan_grading(spec: SuiteSpec, folder: str | None) -> Plan:
    """A plan with no system yet."""
    judges = [spec.judge, *(scorer.judge for scorer in spec.scorers)]
    return Plan(
        scorers=spec.scorers,
        judge=spec.judge,
        nominated=[each.reported_key for each in spec.scorers if isinstance(each, Nominated)],
        models=resolve_judges(judges, spec.models),
        folder=folder,
    )


def plan_systems(
    caller: Caller, suite: LoadedSuite, spec: SuiteSpec, choices: Choices
) -> dict[str, Plan]:
    """By the name that each run will have: a system's, or a release's `slug@version`."""
    references = [*choices.releases]
    setups = {}
    for name in choices.systems or ([] if references else system_names(caller, suite)):
        if name not in spec.systems and caller.workspace.releases.all(slug_of(name)):
            references.append(name)
        else:
            setups[name] = set_up(caller, suite, name)
    grading = plan_grading(spec, str(suite.folder))
    plans = {name: grading.model_copy(update={"system": setup}) for name, setup in setups.items()}
    for release in (find_usable_release(caller.workspace, each) for each in references):
        update = {"system": release.setup, "release": release.id}
        plans[release.id] = grading.model_copy(update=update)
    return plans


def select_tests(suite: LoadedSuite, choices: Choices) -> Spool[Case]:
    if not len(suite.tests):
        raise InputError(
            f"{suite.source} has no tests. List them under `tests:`, or name a file there.",
            field="tests",
        )
    if not (choices.tags or choices.exclude_tags or choices.limit or choices.test_ids):
        return suite.tests
    wanted, unwanted = _folded(choices.tags), _folded(choices.exclude_tags)
    known = {tag for case in suite.tests for tag in _folded(case.tags)} if wanted else set()
    if unknown := wanted - known:
        tag = min(unknown)
        raise InputError(
            f"No test of {suite.source} has the tag {tag!r}. {choices_hint(tag, known)}",
            field="tags",
        )

    ids = set(choices.test_ids or ())
    if absent := ids and ids.difference(case.id for case in suite.tests):
        raise InputError(
            f"No test of {suite.source} has the id {excerpt(min(absent))}. "
            "`calibrant suites export SUITE` shows its tests and their ids.",
            field="testIds",
        )

    def is_selected(case: Case) -> bool:
        if ids and case.id not in ids:
            return False
        tags = _folded(case.tags)
        return bool(tags & wanted or not wanted) and not tags & unwanted

    selected = Spool(Case, islice(filter(is_selected, suite.tests), choices.limit))
    if not len(selected):
        raise InputError(f"The tag filters leave no test of {suite.source}. Loosen them.")
    return selected


def _folded(tags: Iterable[str]) -> set[str]:
    return {tag.casefold() for tag in tags}
