"""Where a run stands, for someone who asks again and again."""

from calibrant.domain.findings import RunSummary
from calibrant.domain.run import UNFINISHED
from calibrant.features.reports.outcome import summary_of
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace


def standing_of(workspace: Workspace, stored: StoredRun) -> RunSummary:
    """Until the run ends, only counts and running means, which take no reading of results."""
    run, tally = stored.run, stored.tally
    if run.status not in UNFINISHED:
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
