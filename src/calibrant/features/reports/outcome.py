"""The findings on stored runs, gathered for a caller or a report."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from pydantic import Field, ValidationError
from pydantic_core import from_json

from calibrant.domain.findings import Comparison, GateVerdict, RunSummary, Suggestion
from calibrant.domain.record import Record
from calibrant.domain.run import UNDER_WAY
from calibrant.errors import StoreError
from calibrant.features.reports.comparison import compare
from calibrant.features.reports.corrections import with_corrected_difference, with_corrections
from calibrant.features.reports.remembering import remembered
from calibrant.features.reports.standings import standings
from calibrant.features.reports.summary import summarize
from calibrant.features.runs.lookup import evidence_of
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

_MOST_CHANGES_REMEMBERED = 200


class Outcome(Record):
    runs: list[RunSummary]
    comparisons: list[Comparison] = Field(default_factory=list)
    gates: list[GateVerdict] = Field(default_factory=list)
    notices: list[str] = Field(default_factory=list)


def summary_of(workspace: Workspace, stored: StoredRun) -> RunSummary:
    summary = with_corrections(workspace, stored, _scores_of(workspace, stored))
    if stored.suggestions is None:
        return summary
    suggestions = list(map(Suggestion.model_validate, from_json(stored.suggestions)))
    return summary.model_copy(update={"suggestions": suggestions})


def summary_so_far(workspace: Workspace, stored: StoredRun) -> RunSummary:
    """Until the run ends, only counts and running means, which take no reading of results."""
    run, tally = stored.run, stored.tally
    if run.status not in UNDER_WAY:
        return summary_of(workspace, stored)
    total = run.test_count * run.repeats
    return RunSummary(
        **dict(run),
        score=tally.score_sum / tally.scored if tally.scored else None,
        interval=None,
        pass_rate=tally.passed / tally.scored if tally.scored else None,
        pass_interval=None,
        result_count=total,
        scored_count=tally.scored,
        passed_count=tally.passed,
        unscored_count=tally.done - tally.scored - tally.errors,
        error_count=tally.errors,
        pending_count=total - tally.done,
        refusal_count=tally.refusals,
        truncated_count=tally.truncated,
        median_latency_ms=None,
        by_scorer=[],
        by_tag=[],
        worst=[],
        causes=[],
        diagnoses=[],
    )


def latest_scores(workspace: Workspace, suite_ids: Sequence[str]) -> dict[str | None, RunSummary]:
    """Of each suite's latest run, by its id. Corrections, which take a query each, are left out."""
    return {
        stored.run.suite_id: summary_so_far(workspace, stored)
        if stored.run.status in UNDER_WAY
        else _scores_of(workspace, stored)
        for stored in workspace.runs.latest_of_each(suite_ids)
    }


def _scores_of(workspace: Workspace, stored: StoredRun) -> RunSummary:
    """Kept once a run has ended, so that listing runs does not read all their results."""
    if stored.summary:
        # One kept by another version of Calibrant may have other fields; it is then made anew.
        with suppress(ValidationError):
            return RunSummary.model_validate_json(stored.summary).model_copy(
                update=dict(stored.run)
            )
    summary = summarize(evidence_of(workspace, stored))
    if stored.run.finished_at:
        with suppress(StoreError):  # A store that cannot be written to can still be read.
            workspace.runs.keep_summary(stored, summary.model_dump_json())
    return summary


def comparison_of(workspace: Workspace, a: StoredRun, b: StoredRun, limit: int) -> Comparison:
    """A minus B, with at most `limit` regressions and as many improvements."""
    work_out = partial(compare, evidence_of(workspace, a), evidence_of(workspace, b), limit=limit)
    is_small = limit <= _MOST_CHANGES_REMEMBERED
    found = remembered(workspace, [a, b], ("compare", limit), work_out) if is_small else work_out()
    return with_corrected_difference(workspace, found)


def outcome_of(workspace: Workspace, runs: Sequence[StoredRun]) -> Outcome:
    evidence = [evidence_of(workspace, stored) for stored in runs]
    return Outcome(
        runs=[summary_of(workspace, stored) for stored in runs],
        comparisons=[with_corrected_difference(workspace, each) for each in standings(evidence)],
    )
