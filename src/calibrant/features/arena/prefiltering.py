"""Gathering variants' histories for the prefilter: live scores, and runs of a suite."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice

from calibrant.domain.arena import Preset, PresetSettings
from calibrant.domain.case import Question, question_text
from calibrant.domain.prefilter import Prefilter
from calibrant.domain.run import WHOLE
from calibrant.features.arena.predicting import History
from calibrant.features.releases.versions import find_release
from calibrant.store.arena.savings import savings_of
from calibrant.store.database import Database
from calibrant.store.workspaces import Workspace, workspace_by_id

REMEMBERED = 1000
"""The latest scored impressions, and as many results of each variant's latest run."""
_RUNS_LOOKED_AT = 100


def prefilter(
    workspace: Workspace,
    preset: Preset | None,
    suite_id: str,
    releases: Sequence[str],
    question: Question | None,
    top_k: int | None,
) -> Prefilter:
    """`releases` and `top_k` stand in for the preset's own."""
    named = dict.fromkeys(find_release(workspace, each).id for each in releases)
    variants = list(named or (preset.variants if preset else ()))
    keep = top_k or (preset or PresetSettings()).prefilter_keep
    history = history_of(workspace, preset, suite_id, variants)
    chosen = history.prefilter(variants, question_text(question) if question else None, keep)
    savings = savings_of(workspace.database, preset.id) if preset else None
    return chosen.model_copy(update={"savings": savings})


def history_of(
    workspace: Workspace, preset: Preset | None, suite_id: str | None, variants: Sequence[str]
) -> History:
    history = History()
    if preset:
        for judged in workspace.impressions.judged(preset.id, REMEMBERED):
            history.add(judged.question, judged.scores)
    latest: dict[str, tuple[str, datetime | None]] = {}
    for stored in workspace.runs.latest(_RUNS_LOOKED_AT, suite=suite_id) if suite_id else ():
        run = stored.run
        if run.release and run.release in variants and run.status in WHOLE:
            latest.setdefault(run.release, (run.id, run.finished_at))
    by_test: dict[tuple[str, str], dict[str, float]] = {}
    for variant, (run_id, finished_at) in latest.items():
        for test, score in _scores_in(workspace.database, workspace.id, run_id, finished_at):
            by_test.setdefault(test, {})[variant] = score
    for (_, question), scores in by_test.items():
        history.add(question, scores)
    return history


@lru_cache(maxsize=64)
def _scores_in(
    database: Database, workspace_id: str, run_id: str, finished_at: datetime | None
) -> list[tuple[tuple[str, str], float]]:
    """Kept, since every live question needs them. A run that is retried ends at another time."""
    runs = workspace_by_id(database, workspace_id).runs
    stored = runs.get(run_id)
    return [
        ((case.id, question_text(case.question)), result.score or 0)
        for _, case, result in islice(runs.slots(stored) if stored else (), REMEMBERED)
        if result.score is not None or result.status == "error"
    ]
