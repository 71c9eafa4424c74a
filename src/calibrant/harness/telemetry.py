"""Scores as Prometheus metrics, on the default registry."""

from dataclasses import dataclass

from prometheus_client import Counter, Gauge, Histogram

from calibrant.domain.score import Score, ScorerInfo

_LABELS = ("dataset", "metric_name", "model_used")

_LAST_SCORE = Gauge(
    "rag_quality_last_score",
    "The latest score of a metric, from 0 to 1.",
    _LABELS,
    multiprocess_mode="mostrecent",
)
_SCORES = Histogram(
    "rag_quality_score_distribution",
    "Every score of a metric, from 0 to 1.",
    _LABELS,
    buckets=[tenths / 10 for tenths in range(11)],
)
_FAILURES = Counter(
    "rag_quality_failures_total", "Cases that scored below a metric's threshold.", _LABELS
)
_DURATION = Histogram(
    "rag_evaluation_duration_seconds",
    "The time that a metric took to grade one answer.",
    ("metric_name",),
    # From a string comparison to a slow judge.
    buckets=(0.0001, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120),
)


@dataclass(frozen=True)
class PrometheusObserver:
    """An `Observer` for the harness. A score that was skipped or failed is never a 0 here."""

    dataset: str
    model_used: str

    def scored(self, scorer: ScorerInfo, score: Score, passed: bool | None, seconds: float) -> None:
        if score.status != "skipped":
            _DURATION.labels(scorer.key).observe(seconds)
        if score.score is not None:
            labels = (self.dataset, scorer.key, self.model_used)
            _LAST_SCORE.labels(*labels).set(score.score)
            _SCORES.labels(*labels).observe(score.score)
            # Adding 0 makes the series exist, so that an alert on its increase sees the first.
            _FAILURES.labels(*labels).inc(0 if passed else 1)
