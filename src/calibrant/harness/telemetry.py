"""Scores as Prometheus metrics, on the default registry."""

from dataclasses import dataclass

from prometheus_client import Counter, Gauge, Histogram

from calibrant.domain.metrics import DURATION, FAILURES, LAST_SCORE, SCORES
from calibrant.domain.score import Score, ScorerInfo

_LAST_SCORE = Gauge(
    LAST_SCORE.name, LAST_SCORE.description, LAST_SCORE.labels, multiprocess_mode="mostrecent"
)
_SCORES = Histogram(SCORES.name, SCORES.description, SCORES.labels, buckets=SCORES.buckets)
_FAILURES = Counter(FAILURES.name, FAILURES.description, FAILURES.labels)
_DURATION = Histogram(
    DURATION.name, DURATION.description, DURATION.labels, buckets=DURATION.buckets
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
