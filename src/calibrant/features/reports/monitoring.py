"""The readings that a workspace gives to Prometheus."""

from collections.abc import Iterator, Sequence
from typing import get_args

from calibrant.domain import metrics
from calibrant.domain.findings import RunSummary
from calibrant.domain.metrics import Series
from calibrant.domain.run import UNDER_WAY, RunStatus
from calibrant.domain.webhook import DeliveryStatus
from calibrant.store.backlog import backlog
from calibrant.store.workspaces import Workspace


def readings(workspace: Workspace) -> Iterator[Series]:
    stored = workspace.metrics.all()
    yield from stored
    # A counter must exist at 0 for Prometheus to see its first increase.
    counted = {series.labels[0] for series in stored if series.metric is metrics.RUNS_ENDED}
    for status in set(get_args(RunStatus)) - counted - set(UNDER_WAY):
        yield Series(metrics.RUNS_ENDED, (status,))
    work = backlog(workspace.database, workspace.id)
    yield Series(metrics.ACTIVE_RUNS, ("queued",), work.queued_count)
    yield Series(metrics.ACTIVE_RUNS, ("running",), work.running_count)
    yield Series(metrics.QUEUE_AGE, (), work.longest_wait_seconds)
    yield Series(metrics.ESCROW, (), work.frozen_micro_usd / 1e6)
    yield Series(metrics.WORKERS, (), work.worker_count)
    deliveries = workspace.webhooks.delivery_counts()
    for status in get_args(DeliveryStatus):
        yield Series(metrics.DELIVERIES, (status,), deliveries.get(status, 0))


def run_gauges(run: RunSummary) -> list[Series]:
    """None for a run that is partial, or that grades old answers anew."""
    if run.status != "completed" or run.rescored_from:
        return []
    low, high = run.interval or (None, None)
    figures = {
        metrics.RUN_SCORE: run.score,
        metrics.RUN_SCORE_LOW: low,
        metrics.RUN_SCORE_HIGH: high,
        metrics.RUN_PASS_RATE: run.pass_rate,
        metrics.RUN_SCORED_SHARE: run.scored_count / max(run.result_count, 1),
    }
    labels = (run.suite, run.system)
    return [Series(metric, labels, value) for metric, value in figures.items() if value is not None]


def gathered_by(workspace: Workspace, runs: Sequence[RunSummary]) -> list[Series]:
    """What the store has gathered, test by test, on these runs' suite and scorers."""
    suites = {run.suite[: metrics.LONGEST_LABEL] for run in runs}
    scorers = {scorer.key[: metrics.LONGEST_LABEL] for run in runs for scorer in run.scorers}
    return [
        series
        for series in workspace.metrics.all()
        if series.metric in metrics.TEST_METRICS
        and series.labels[0] in (scorers if series.metric is metrics.DURATION else suites)
    ]
