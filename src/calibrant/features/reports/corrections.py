"""Putting people's corrections beside raw scores. Ratings come later, so these are never kept."""

from calibrant.domain.findings import Comparison, RunSummary
from calibrant.store.calibration.ratings import Ratings
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace


def with_corrections(workspace: Workspace, stored: StoredRun, summary: RunSummary) -> RunSummary:
    if not _is_rated(workspace, stored):
        return summary
    from calibrant.features.calibration.run_corrections import corrections_of

    overall, by_scorer = corrections_of(workspace, stored)
    parts = [p.model_copy(update={"corrected": by_scorer.get(p.key)}) for p in summary.by_scorer]
    return summary.model_copy(update={"corrected": overall, "by_scorer": parts})


def with_corrected_difference(workspace: Workspace, comparison: Comparison) -> Comparison:
    sides = comparison.disclosure.a, comparison.disclosure.b
    a, b = (workspace.runs.get(side.run_id) for side in sides)
    if not (a and b and (_is_rated(workspace, a) or _is_rated(workspace, b))):
        return comparison
    from calibrant.features.calibration.run_corrections import corrected_comparison

    return comparison.model_copy(update={"corrected": corrected_comparison(workspace, a, b)})


def _is_rated(workspace: Workspace, stored: StoredRun) -> bool:
    return bool(Ratings(workspace).topics(answer_set=stored.answer_set))
