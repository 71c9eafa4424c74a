"""One scorer's verdict on one answer."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from calibrant.domain.record import Record, Share, Text

ScoreStatus = Literal["scored", "skipped", "failed"]


class Claim(Record):
    """One statement that a scorer checked."""

    text: Text
    holds: bool
    reasoning: Text = ""


class BareScore(Record):
    """What a jury keeps of each member's score: all that a score has but members."""

    status: ScoreStatus = "scored"
    score: Share | None = None
    reasoning: Text = ""
    """Why this score; or why the scorer was skipped, or failed."""
    claims: list[Claim] = Field(default_factory=list)
    judge: Text | None = None
    """The model's name as its server reported it."""
    rubric_version: str | None = None
    raw_reply: Text | None = None
    """The judge's reply, kept when no verdict could be read from it."""
    cost_usd: float | None = None

    @model_validator(mode="after")
    def _has_a_number_only_if_scored(self) -> Self:
        if (self.score is None) == (self.status == "scored"):
            raise ValueError("a score has a number exactly when its status is 'scored'")
        return self

    @classmethod
    def of(cls, score: "BareScore") -> Self:
        return cls(**{name: getattr(score, name) for name in BareScore.model_fields})


class Score(BareScore):
    members: dict[str, BareScore] = Field(default_factory=dict)
    """Where the judge is a jury: each member's own score, by its alias or preset."""

    @classmethod
    def skipped(cls, reason: str, **details: Any) -> Self:
        return cls(status="skipped", reasoning=reason, **details)

    @classmethod
    def failed(cls, cause: str, **details: Any) -> Self:
        return cls(status="failed", reasoning=cause, **details)


class ScorerInfo(Record):
    """How a run graded under one key: enough to weigh its scores and to tell if runs compare."""

    key: str
    type: str
    weight: float = 1
    threshold: float | None = None
    version: str
    """Changes whenever the scorer could give the same answer another score."""
    judge: str | None = None
    """The name of the model that was asked for."""
    is_default_judge: bool = False
    """Nobody chose the judge for this run: people's ratings had nominated it."""

    def threshold_or(self, suite_threshold: float) -> float:
        """What one of its scores must reach to count as a pass."""
        return suite_threshold if self.threshold is None else self.threshold

    def grades_like(self, other: "ScorerInfo") -> bool:
        return (self.type, self.version, self.judge) == (other.type, other.version, other.judge)


def weighted_mean(scores: Mapping[str, Score], scorers: Iterable[ScorerInfo]) -> float | None:
    """The weighted mean over those of `scorers` that scored; None if they carry no weight."""
    total = weights = 0.0
    for scorer in scorers:
        score = scores.get(scorer.key)
        if score is not None and score.score is not None:
            total += scorer.weight * score.score
            weights += scorer.weight
    return min(total / weights, 1.0) if weights else None


def reaches(score: float, threshold: float) -> bool:
    """Whether a score is at or above a threshold, forgiving floating-point rounding."""
    return score >= threshold - 1e-9
