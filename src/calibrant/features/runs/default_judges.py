"""Giving scorers the judges that people's ratings have nominated."""

from collections.abc import Mapping
from pathlib import Path

from calibrant.domain.model import ModelSpec
from calibrant.domain.rating import DefaultJudge
from calibrant.domain.run import Plan
from calibrant.domain.suite import ScorerSpec
from calibrant.errors import InputError
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.presets import members_of, resolve_model
from calibrant.scorers.judged.jury import jury_name
from calibrant.scorers.registry import scorer_to_read
from calibrant.store.calibration.default_judges import read_nominations


class Nominated(ScorerSpec):
    """A scorer whose `judge` is the workspace's default, and not a user's choice."""


def with_default_judges(
    caller: Caller, scorers: list[ScorerSpec], models: Mapping[str, ModelSpec]
) -> list[ScorerSpec]:
    """For a run on which no judge is pinned. A scorer's own judge stays."""
    defaults = read_nominations(caller.workspace).judges
    return [_with_default(caller, spec, defaults, models) for spec in scorers]


def note_defaults_passed_over(
    caller: Caller, scorers: list[ScorerSpec], judge: str, models: Mapping[str, ModelSpec]
) -> None:
    """For a suite that names its `judge`, whose owner may think that a nomination took effect."""
    defaults = read_nominations(caller.workspace).judges
    for spec in scorers:
        if (default := _default_for(spec, defaults)) and not _is_named(default, judge, models):
            caller.listener.notice(
                f"{spec.reported_key} is not judged by {_title(default)}, since the suite names "
                "its own `judge`. To use it, remove that key or rename it `fallback_judge`."
            )


def scorers_of(plan: Plan, *, keeping_defaults: bool) -> list[ScorerSpec]:
    """A plan's scorers, with its default judges still marked as such, or else taken off."""

    def changed(spec: ScorerSpec) -> ScorerSpec:
        return Nominated(**dict(spec)) if keeping_defaults else with_judge(spec, None)

    return [changed(spec) if spec.reported_key in plan.nominated else spec for spec in plan.scorers]


def with_judge(spec: ScorerSpec, judge: str | None) -> ScorerSpec:
    return ScorerSpec(**dict(spec) | {"judge": judge})


def rubric_version_of(spec: ScorerSpec, folder: str | None = None) -> str | None:
    """Without reaching a judge or loading a user's code. None where that would be needed."""
    scorer = scorer_to_read(spec, Path(folder) if folder else None)
    return scorer.version if scorer else None


def _with_default(
    caller: Caller, spec: ScorerSpec, defaults: list[DefaultJudge], models: Mapping[str, ModelSpec]
) -> ScorerSpec:
    if (default := _default_for(spec, defaults)) is None:
        return spec
    if alias := _within_reach(caller, default, models):
        caller.listener.notice(f"{spec.reported_key} is judged by {_title(default)}.")
        return Nominated(**dict(spec) | {"judge": alias})
    caller.listener.notice(
        f"{spec.reported_key} is not judged by {_title(default)}, since that model has no alias "
        "here. Give it one under `models` in calibrant.toml."
    )
    return spec


def _default_for(spec: ScorerSpec, defaults: list[DefaultJudge]) -> DefaultJudge | None:
    """None also for a scorer that names its own judge."""
    same_key = (
        each for each in defaults if not spec.judge and each.scorer_key == spec.reported_key
    )
    return next((each for each in same_key if each.rubric_version == rubric_version_of(spec)), None)


def _title(default: DefaultJudge) -> str:
    standing = f"rho {default.rho:.2f} on {default.n:,} rated answers"
    kind = "provisional default" if default.provisional else "default"
    return f"{default.judge}, the workspace's {kind} judge ({standing})"


def _within_reach(
    caller: Caller, default: DefaultJudge, models: Mapping[str, ModelSpec]
) -> str | None:
    """A name for the nominated model that the caller could have given as the judge themselves.

    Another suite's address or key is never borrowed, nor an alias that now means another model.
    """
    may_name_it = default.alias in models or not caller.is_remote
    references = [default.alias] * may_name_it + list(models)
    return next((each for each in references if _is_named(default, each, models)), None)


def _is_named(default: DefaultJudge, reference: str, models: Mapping[str, ModelSpec]) -> bool:
    try:
        return _judge_name(reference, models) == default.judge
    except InputError:
        return False


def _judge_name(reference: str, models: Mapping[str, ModelSpec]) -> str:
    members = members_of(reference, models)
    names = [resolve_model(member, models).model for member in members]
    return names[0] if members == [reference] else jury_name(names, models[reference].combine)
