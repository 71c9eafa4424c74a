"""A run's metrics, gathered in memory and added to the store's every few seconds."""

from contextlib import suppress
from time import monotonic

from calibrant.domain import metrics
from calibrant.domain.metrics import Metric, Series
from calibrant.domain.result import Result
from calibrant.domain.score import Score, ScorerInfo
from calibrant.errors import StoreError
from calibrant.store.metrics import Metrics
from calibrant.store.runs import StoredRun

FLUSH_SECONDS = 5.0


class RunMeter:
    """An `Observer` for the harness. A score that was skipped or failed is never a 0 here."""

    def __init__(self, store: Metrics, stored: StoredRun) -> None:
        self._store = store
        self._dataset, self._system = stored.run.suite, stored.run.system
        if stored.trial_of:
            self._system = "trial"  # Each has a name of its own, and series are kept for good.
        self._model = _model_used(stored)
        # Neither a trial nor a new judge's view of old answers says how the system does now.
        self._is_current = stored.run.rescored_from is None and stored.trial_of is None
        self._series: dict[tuple[str, ...], Series] = {}
        self._flush_at = monotonic() + FLUSH_SECONDS

    def scored(self, scorer: ScorerInfo, score: Score, passed: bool | None, seconds: float) -> None:
        if score.status == "skipped":
            return
        self._of(metrics.DURATION, scorer.key).observe(seconds)
        if score.score is None:
            self._of(metrics.FAILED_SCORES, self._dataset, scorer.key).values[0] += 1
        elif self._is_current:
            labels = (self._dataset, scorer.key, self._model)
            self._of(metrics.LAST_SCORE, *labels).values[0] = score.score
            self._of(metrics.SCORES, *labels).observe(score.score)
            self._of(metrics.FAILURES, *labels).values[0] += not passed

    def finished(self, result: Result) -> None:
        if result.status != "pending":
            self._of(metrics.RESULTS, self._dataset, self._system, result.status).values[0] += 1
        if monotonic() >= self._flush_at:
            self.flush()

    def flush(self) -> None:
        """Metrics never stop a run: what cannot be stored now waits for the next time."""
        if self._series:
            # A series must exist at 0 for Prometheus to see its first increase.
            for status in ("scored", "unscored", "error"):
                self._of(metrics.RESULTS, self._dataset, self._system, status)
            with suppress(StoreError):
                self._store.add(self._series.values())
                self._series = {}
        self._flush_at = monotonic() + FLUSH_SECONDS

    def _of(self, metric: Metric, *labels: str) -> Series:
        key = (metric.name, *labels)
        series = self._series.get(key)
        if series is None:
            series = self._series[key] = Series(metric, labels)
        return series


def _model_used(stored: StoredRun) -> str:
    """The model that answers or, where Calibrant calls none, the system's name."""
    setup = stored.plan.system
    model = setup.models.get(getattr(setup.spec, "model", None) or "") if setup else None
    return model.model if model else stored.run.system
