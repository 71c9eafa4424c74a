"""The metrics that Calibrant exports. docs/operating/monitoring.md lists them."""

from bisect import bisect_left
from typing import Literal, NamedTuple

LONGEST_LABEL = 200


class Metric(NamedTuple):
    name: str
    kind: Literal["counter", "gauge", "histogram"]
    description: str
    labels: tuple[str, ...] = ()
    buckets: tuple[float, ...] = ()


class Series:
    """One metric under one set of labels."""

    __slots__ = ("labels", "metric", "values")

    def __init__(self, metric: Metric, labels: tuple[str, ...], *values: float) -> None:
        self.metric = metric
        self.labels = tuple(label[:LONGEST_LABEL] for label in labels)
        size = len(metric.buckets) + 2 if metric.buckets else 1
        self.values = list(values) or [0.0] * size
        """One number; for a histogram, each bucket's own count, the count above them, the sum."""

    def observe(self, value: float) -> None:
        self.values[bisect_left(self.metric.buckets, value)] += 1
        self.values[-1] += value


_QUALITY = ("dataset", "metric_name", "model_used")
_RUN = ("dataset", "system")

LAST_SCORE = Metric(
    "rag_quality_last_score", "gauge", "The latest score of a metric, from 0 to 1.", _QUALITY
)
SCORES = Metric(
    "rag_quality_score_distribution",
    "histogram",
    "Every score of a metric, from 0 to 1.",
    _QUALITY,
    tuple(tenths / 10 for tenths in range(11)),
)
FAILURES = Metric(
    "rag_quality_failures_total",
    "counter",
    "Cases that scored below a metric's threshold.",
    _QUALITY,
)
DURATION = Metric(
    "rag_evaluation_duration_seconds",
    "histogram",
    "The time that a metric took to grade one answer.",
    ("metric_name",),
    # From a string comparison to a slow judge.
    (0.0001, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120),
)

RESULTS = Metric(
    "calibrant_results_total",
    "counter",
    "Results, by status: scored, unscored, or error where the system gave no answer.",
    (*_RUN, "status"),
)
FAILED_SCORES = Metric(
    "calibrant_failed_scores_total",
    "counter",
    "Scores for which a scorer gave no usable verdict.",
    ("dataset", "metric_name"),
)
RUNS_ENDED = Metric(
    "calibrant_runs_ended_total", "counter", "Runs that ended, by status.", ("status",)
)
SPEND = Metric(
    "calibrant_spend_usd_total", "counter", "What the priced calls of runs cost.", ("dataset",)
)
RUN_SCORE = Metric("calibrant_run_score", "gauge", "The latest completed run's score.", _RUN)
RUN_SCORE_LOW = Metric(
    "calibrant_run_score_low", "gauge", "The lower end of that score's 95% interval.", _RUN
)
RUN_SCORE_HIGH = Metric(
    "calibrant_run_score_high", "gauge", "The upper end of that score's 95% interval.", _RUN
)
RUN_PASS_RATE = Metric(
    "calibrant_run_pass_ratio", "gauge", "The share of that run's scored tests that passed.", _RUN
)
RUN_SCORED_SHARE = Metric(
    "calibrant_run_scored_ratio", "gauge", "The share of that run's results that were scored.", _RUN
)

ACTIVE_RUNS = Metric("calibrant_runs", "gauge", "Runs that are queued or running.", ("status",))
QUEUE_AGE = Metric(
    "calibrant_queue_oldest_seconds", "gauge", "How long the oldest queued run has waited."
)
WORKERS = Metric("calibrant_workers", "gauge", "Workers seen lately. Workspaces share them.")
ESCROW = Metric("calibrant_escrow_usd", "gauge", "What is frozen for unfinished runs.")
DELIVERIES = Metric(
    "calibrant_webhook_deliveries", "gauge", "Deliveries of the last 30 days.", ("status",)
)

TEST_METRICS = (LAST_SCORE, SCORES, FAILURES, DURATION, RESULTS, FAILED_SCORES)
STORED_METRICS = (
    *TEST_METRICS,
    RUNS_ENDED,
    SPEND,
    RUN_SCORE,
    RUN_SCORE_LOW,
    RUN_SCORE_HIGH,
    RUN_PASS_RATE,
    RUN_SCORED_SHARE,
)
METRICS = (*STORED_METRICS, ACTIVE_RUNS, QUEUE_AGE, WORKERS, ESCROW, DELIVERIES)
