"""From a suite and a caller's choices to the tests to run and a plan for each system."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from calibrant.domain.case import Case
from calibrant.domain.model import ModelSpec
from calibrant.domain.run import Plan
from calibrant.domain.suite import ScorerSpec, SuiteSpec
from calibrant.domain.system import ChatSpec
from calibrant.errors import InputError, choices_hint
from calibrant.features.runs.options import Choices
from calibrant.features.suites.editing import changed_spec
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.presets import resolve_model
from calibrant.scorers.registry import default_scorers
from calibrant.store.spool import Spool


def effective_spec(caller: Caller, spec: SuiteSpec, choices: Choices) -> SuiteSpec:
    """The caller's choices win over the suite, and the suite over `calibrant.toml`."""
    spec = spec.with_shared(caller.project)
    judge = choices.judge or spec.judge
    scorers = [configured(chosen, spec.scorers) for chosen in choices.scorers] or spec.scorers
    changes = {
        "judge": judge,
        "scorers": scorers or default_scorers(has_judge=judge is not None),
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
        scorers=spec.scorers, judge=spec.judge, models=resolve(judges, spec.models), folder=folder
    )


def plan_systems(
    caller: Caller, suite: LoadedSuite, spec: SuiteSpec, names: Sequence[str]
) -> dict[str, Plan]:
    names = names or list(suite.spec.systems or spec.systems)
    if not names:
        raise InputError(
            f"{suite.source} names no system. Add one under `systems:`, or ask a model directly "
            "with --system openai:MODEL. To grade answers that a file already holds, use "
            "`calibrant grade`.",
            field="systems",
        )
    grading = plan_grading(spec, str(suite.folder))
    plans = {}
    for name in names:
        system = spec.systems.get(name) or _model_as_system(name, spec, suite.source)
        models = resolve([getattr(system, "model", None)], spec.models)
        plans[name] = grading.model_copy(
            update={
                "system": system,
                "models": grading.models | models,
                "system_folder": str(suite.folder if name in suite.spec.systems else caller.folder),
            }
        )
    return plans


def resolve(
    references: Iterable[str | None], models: Mapping[str, ModelSpec]
) -> dict[str, ModelSpec]:
    return {reference: resolve_model(reference, models) for reference in references if reference}


def select_tests(suite: LoadedSuite, choices: Choices) -> Spool[Case]:
    if not len(suite.tests):
        raise InputError(
            f"{suite.source} has no tests. List them under `tests:`, or name a file there.",
            field="tests",
        )
    if not (choices.tags or choices.exclude_tags or choices.limit):
        return suite.tests
    wanted, unwanted = _folded(choices.tags), _folded(choices.exclude_tags)
    known = {tag for case in suite.tests for tag in _folded(case.tags)} if wanted else set()
    if unknown := wanted - known:
        tag = min(unknown)
        raise InputError(
            f"No test of {suite.source} has the tag {tag!r}. {choices_hint(tag, known)}",
            field="tags",
        )

    def is_selected(case: Case) -> bool:
        tags = _folded(case.tags)
        return bool(tags & wanted or not wanted) and not tags & unwanted

    selected = Spool(Case, islice(filter(is_selected, suite.tests), choices.limit))
    if not len(selected):
        raise InputError(f"The tag filters leave no test of {suite.source}. Loosen them.")
    return selected


def _folded(tags: Iterable[str]) -> set[str]:
    return {tag.casefold() for tag in tags}


def _model_as_system(name: str, spec: SuiteSpec, source: str) -> ChatSpec:
    if name in spec.models or ":" in name:
        return ChatSpec(type="chat", model=name)
    raise InputError(
        f"{source} has no system {name!r}. {choices_hint(name, spec.systems)}", field="systems"
    )
