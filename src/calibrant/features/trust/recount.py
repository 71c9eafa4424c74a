"""A bundle's figures, worked out again from its samples. No total is taken on trust."""

from array import array
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from calibrant.domain.record import Interval, Record
from calibrant.domain.trust import Headline, SignedScorer
from calibrant.stats import mean_interval

_TOLERANCE = 1e-9


class _Verdict(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    status: Literal["scored", "skipped", "failed"]
    score: float | None = Field(ge=0, le=1)


class _Details(BaseModel):
    status: Literal["scored", "unscored", "error"]
    refusal: bool
    cluster: str | None
    scores: dict[str, _Verdict]


class Sample(BaseModel):
    """The part of a line that the score rests on."""

    model_config = ConfigDict(allow_inf_nan=False)

    doc_id: int
    score: float | None
    calibrant: _Details


class ScorerFigures(Record):
    """Of one scorer, as the results file gives them and the public page shows them."""

    model_config = ConfigDict(extra="ignore")

    key: str
    score: float | None
    interval: Interval | None
    scored_count: int
    skipped_count: int
    failed_count: int


class _Series:
    """For each test that has a score, the mean of its repeats. Repeats come together."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._means = array("d")
        self._clusters: list[str | None] = []
        self._last_test: int | None = None
        self._repeats = 0

    def add(self, sample: Sample, status: str, score: float | None) -> None:
        self.counts[status] += 1
        if score is None:
            return
        if sample.doc_id != self._last_test:
            self._last_test, self._repeats = sample.doc_id, 0
            self._means.append(0)
            self._clusters.append(sample.calibrant.cluster)
        self._repeats += 1
        self._means[-1] += (score - self._means[-1]) / self._repeats

    def estimate(self) -> tuple[float | None, Interval | None]:
        if not self._means:
            return None, None
        mean = mean_interval(self._means, self._clusters)
        return mean.estimate, (mean.low, mean.high)


class Recount:
    def __init__(self, scorers: Sequence[SignedScorer]) -> None:
        self._weights = {scorer.key: scorer.weight for scorer in scorers}
        self._overall = _Series()
        self._by_scorer = {scorer.key: _Series() for scorer in scorers}
        self._refusals = 0

    def add(self, sample: Sample) -> bool:
        """False if its own score is not the one that its scorers give."""
        details = sample.calibrant
        self._refusals += details.refusal
        for key, verdict in details.scores.items():
            if series := self._by_scorer.get(key):
                series.add(sample, verdict.status, verdict.score)
        score = None if details.status == "error" else self._weighted(details)
        if score is None:
            self._overall.add(sample, "error" if details.status == "error" else "unscored", None)
            return sample.score is None
        if sample.score is None or not abs(sample.score - score) <= _TOLERANCE:
            return False
        self._overall.add(sample, "scored", score)
        return True

    def headline(self) -> Headline:
        counts, (score, interval) = self._overall.counts, self._overall.estimate()
        return Headline(
            score=score,
            interval=interval,
            result_count=counts.total(),
            scored_count=counts["scored"],
            unscored_count=counts["unscored"],
            error_count=counts["error"],
            refusal_count=self._refusals,
        )

    def by_scorer(self) -> list[ScorerFigures]:
        figures = []
        for key, series in self._by_scorer.items():
            score, interval = series.estimate()
            figures.append(
                ScorerFigures(
                    key=key,
                    score=score,
                    interval=interval,
                    scored_count=series.counts["scored"],
                    skipped_count=series.counts["skipped"],
                    failed_count=series.counts["failed"],
                )
            )
        return figures

    def _weighted(self, details: _Details) -> float | None:
        if any(verdict.status == "failed" for verdict in details.scores.values()):
            return None
        weighed = [
            (self._weights.get(key, 0), verdict.score)
            for key, verdict in details.scores.items()
            if verdict.score is not None
        ]
        weights = sum(weight for weight, _ in weighed)
        total = sum(weight * score for weight, score in weighed)
        return min(total / weights, 1.0) if weights else None
