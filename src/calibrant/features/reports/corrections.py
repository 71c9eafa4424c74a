"""Putting people's corrections beside raw scores. Ratings come later, so they are kept apart."""

from contextlib import suppress

from pydantic import ValidationError

from calibrant.domain.findings import Comparison, RunSummary
from calibrant.domain.rating import Correction
from calibrant.domain.record import Record, digest
from calibrant.errors import StoreError
from calibrant.store.calibration.ratings import Ratings
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace


class _Kept(Record):
    basis: str
    overall: Correction | None
    by_scorer: dict[str, Correction]


def with_corrections(workspace: Workspace, stored: StoredRun, summary: RunSummary) -> RunSummary:
    basis = _basis(workspace, stored)
    if basis is None:
        return summary
    kept = _corrections_on(workspace, stored, basis)
    parts = [
        part.model_copy(update={"corrected": kept.by_scorer.get(part.key)})
        for part in summary.by_scorer
    ]
    return summary.model_copy(update={"corrected": kept.overall, "by_scorer": parts})


def with_corrected_difference(workspace: Workspace, comparison: Comparison) -> Comparison:
    sides = comparison.disclosure.a, comparison.disclosure.b
    a, b = (workspace.runs.get(side.run_id) for side in sides)
    if not (a and b and (_basis(workspace, a) or _basis(workspace, b))):
        return comparison
    from calibrant.features.calibration.run_corrections import corrected_comparison

    return comparison.model_copy(update={"corrected": corrected_comparison(workspace, a, b)})


def _corrections_on(workspace: Workspace, stored: StoredRun, basis: str) -> _Kept:
    """Working them out reads the whole run, so it is done once for each state of the ratings."""
    with suppress(ValidationError):  # None are kept, or another version of Calibrant kept them.
        if (kept := _Kept.model_validate_json(stored.corrections or "")).basis == basis:
            return kept
    from calibrant.features.calibration.run_corrections import corrections_of

    overall, by_scorer = corrections_of(workspace, stored)
    kept = _Kept(basis=basis, overall=overall, by_scorer=by_scorer)
    if stored.run.finished_at and _basis(workspace, stored) == basis:
        with suppress(StoreError):  # A store that cannot be written to can still be read.
            workspace.runs.keep_corrections(stored, kept.model_dump_json())
    return kept


def _basis(workspace: Workspace, stored: StoredRun) -> str | None:
    """A digest of all that the run's corrections depend on. None if nobody has rated it."""
    by_scorer = Ratings(workspace).bases(stored.answer_set)
    keys = [info.key for info in stored.run.scorers if info.key in by_scorer]
    if not keys:
        return None
    from calibrant.features.calibration.standards import standard_of

    rated = [(key, standard_of(workspace, stored, key).version, by_scorer[key]) for key in keys]
    return digest([stored.run.finished_at, rated])
