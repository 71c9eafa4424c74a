"""One test's answer and scores in one run."""

from typing import Literal, NamedTuple

from pydantic import Field

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import Record, Share, Text
from calibrant.domain.score import Score

ResultStatus = Literal["pending", "scored", "unscored", "error"]
"""`pending`: work remains. `unscored`: a scorer failed or none applied. `error`: no answer."""

ResultFilter = Literal["passed", "failed", "unscored", "error", "refusal", "pending"]

NOT_RECORDED = "No answer was recorded for this test."

DiagnosisKind = Literal[
    "never-retrieved",
    "cut-by-k",
    "cut-by-reranker",
    "not-in-context",
    "partly-in-context",
    "document-in-context",
    "in-context",
    "retrieval-score",
    "should-have-refused",
]
"""In the order of a source's way to the answer. docs/how-to/score-retrieval.md defines each."""


class Diagnosis(Record):
    """Why a result failed, as far as its contexts tell."""

    kind: DiagnosisKind
    explanation: Text
    rank: int | None = None
    """From 1: the smallest k that keeps all that was retrieved of the source."""
    share_in_context: Share | None = None


class Result(Record):
    repeat: int = 0
    status: ResultStatus = "pending"
    answer: Answer | None = None
    error: Text | None = None
    refusal: bool = False
    scores: dict[str, Score] = Field(default_factory=dict)
    score: float | None = None
    """The weighted mean, if the status is `scored`."""
    passed: bool | None = None
    diagnosis: Diagnosis | None = None
    """Only where `passed` is False."""

    @property
    def has_failed_score(self) -> bool:
        return any(score.status == "failed" for score in self.scores.values())

    @property
    def is_missing_work(self) -> bool:
        """Whether trying again could change it."""
        return self.status in ("pending", "error") or self.has_failed_score

    def is_among(self, kind: ResultFilter) -> bool:
        if kind in ("passed", "failed"):
            return self.passed is (kind == "passed")
        return self.refusal if kind == "refusal" else self.status == kind


class Row(NamedTuple):
    """A result beside its test."""

    id: str
    case: Case
    result: Result


def result_id_of(run_id: str, number: int) -> str:
    """`number` counts from 0 through the run's tests, a test's repeats together."""
    return f"{run_id}.{number}"


def run_id_of(result_id: str) -> str:
    return result_id.rpartition(".")[0]
