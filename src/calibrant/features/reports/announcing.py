"""Telling webhooks and metrics what has become of runs."""

import logging
from typing import cast

from calibrant.domain import metrics
from calibrant.domain.findings import GateVerdict, RunSummary
from calibrant.domain.metrics import Series
from calibrant.domain.webhook import EventType
from calibrant.errors import StoreError
from calibrant.features.reports.monitoring import run_gauges
from calibrant.features.reports.outcome import summary_of
from calibrant.features.workspaces.webhooks import emit
from calibrant.store.announcements import News, mark_ending, mark_spend, unannounced
from calibrant.store.database import Database
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace, workspace_by_id

# Named one by one: other fields, `stop_reason` among them, may quote a question or an answer.
_RUN_FIELDS = {"suite", "suite_id", "suite_version", "system", "release", "rescored_from"}
_ENDING_FIELDS = _RUN_FIELDS | {"status", "test_count", "cost_usd"}
_SUMMARY_FIELDS = {"score", "interval", "pass_rate"} | {
    f"{kind}_count" for kind in ("scored", "unscored", "error", "pending", "refusal")
}

_log = logging.getLogger(__name__)


def announce_runs(database: Database) -> None:
    for news in unannounced(database):
        if (spent := (news.cost_usd or 0) - news.announced_usd) > 0:
            mark_spend(database, news, [Series(metrics.SPEND, (news.suite,), spent)])
        if news.finished_at:
            _announce_ending(workspace_by_id(database, news.workspace_id), news)


def announce_gate(workspace: Workspace, stored: StoredRun, verdict: GateVerdict) -> None:
    if verdict.passed:
        return
    data = {
        "runId": stored.run.id,
        **stored.run.model_dump(include=_RUN_FIELDS),
        **verdict.model_dump(include={"score", "reasons"}),
        "baselineRunId": verdict.comparison.disclosure.b.run_id if verdict.comparison else None,
    }
    emit(workspace, "gate.failed", data, occasion=[data, stored.run.finished_at])


def _announce_ending(workspace: Workspace, news: News) -> None:
    stored = workspace.runs.get(news.id)
    if stored is None or stored.run.finished_at != news.finished_at:
        return
    if news.is_incidental:
        mark_ending(workspace.database, news, [])
        return
    run, summary = stored.run, _summary(workspace, stored)
    data = {"runId": run.id, **run.model_dump(include=_ENDING_FIELDS)}
    series = [Series(metrics.RUNS_ENDED, (run.status,), 1)]
    if summary:
        data |= summary.model_dump(include=_SUMMARY_FIELDS)
        series += run_gauges(summary)
    event_type = cast(EventType, f"run.{run.status}")
    emit(workspace, event_type, data, occasion=[run.id, run.finished_at], at=run.finished_at)
    if mark_ending(workspace.database, news, series):
        _log.info("A run ended.", extra={"workspace": workspace.name, **data})


def _summary(workspace: Workspace, stored: StoredRun) -> RunSummary | None:
    """One run whose results cannot be read must not hold back the news of all later ones."""
    try:
        return summary_of(workspace, stored)
    except StoreError:
        raise
    except Exception:
        _log.exception("A run could not be summarised.", extra={"runId": stored.run.id})
        return None
