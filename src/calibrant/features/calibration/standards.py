"""Which rubric a rating is held to."""

from collections.abc import Sequence
from typing import NamedTuple

from calibrant.domain.score import ScorerInfo
from calibrant.domain.suite import ScorerSpec
from calibrant.errors import InputError, choices_hint
from calibrant.features.runs.default_judges import rubric_version_of
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace


class Standard(NamedTuple):
    """A scorer as it is now set up."""

    spec: ScorerSpec
    version: str


def scorer_of(stored: StoredRun, key: str | None) -> ScorerInfo:
    """By default, the heaviest of those with a judge."""
    scorers = stored.run.scorers
    if key is None and scorers:
        return max(scorers, key=lambda info: (info.judge is not None, info.weight))
    for info in scorers:
        if info.key == key:
            return info
    hint = choices_hint(key or "", [info.key for info in scorers])
    raise InputError(f"Run {stored.run.id} has no scorer {key!r:.100}. {hint}", field="scorerKey")


def has_scorer(stored: StoredRun, key: str) -> bool:
    return any(info.key == key for info in stored.run.scorers)


def standard_of(workspace: Workspace, stored: StoredRun, key: str) -> Standard:
    """The run's own, unless the scorer has been edited since.

    A suite is edited by a new version of it, and a graded table by grading its answers again.
    """
    run = stored.run
    own = _as_graded(stored, key)
    latest = workspace.suites.find(run.suite_id) if run.suite_id else None
    if latest is None:
        others = workspace.runs.of_answer_set(stored.answer_set)
        graded = (each for each in others if has_scorer(each, key) and not each.trial_of)
        return _as_graded(next(graded, stored), key)
    now = _under(key, latest.spec.scorers)
    if now is None or latest.version == run.suite_version:
        return own
    then = workspace.suites.find(latest.id, run.suite_version)
    before = (then and _under(key, then.spec.scorers)) or own.spec
    if (now.type, now.options) == (before.type, before.options):
        return own
    return Standard(now, rubric_version_of(now, latest.folder) or own.version)


def _as_graded(stored: StoredRun, key: str) -> Standard:
    info = scorer_of(stored, key)
    spec = _under(key, stored.plan.scorers) or ScorerSpec(type=info.type, key=key)
    return Standard(spec, info.version)


def _under(key: str, scorers: Sequence[ScorerSpec]) -> ScorerSpec | None:
    return next((spec for spec in scorers if spec.reported_key == key), None)
