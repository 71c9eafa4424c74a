"""What a search is asked, what it keeps, and what it reports."""

from typing import Any, Literal

from pydantic import Field

from calibrant.domain.model import ModelSpec
from calibrant.domain.parameter import Value
from calibrant.domain.record import Record
from calibrant.domain.suite import ScorerSpec
from calibrant.domain.task import Task
from calibrant.domain.tuning import HeldOut
from calibrant.features.tuning.subject import Subject, TuningOptions

KIND = "autorag"

Settings = dict[str, Any]
"""Spelled as in a suite file."""

Method = Literal["bayesian", "grid"]
CostMeasure = Literal["contextChars", "costUSD", "latencyMs"]


class SearchOptions(TuningOptions):
    trials: int = Field(30, ge=1, le=500)
    """The most settings to try, beside the system's own."""
    method: Method = "bayesian"
    seed: int = Field(0, ge=0, lt=2**32)
    """It decides the split of the tests, and the order of the search."""
    max_context_chars: int | None = Field(None, ge=50, le=10_000_000)
    """Bounds k × chunk_size. With no limit given, a `rag` system gets no more than it has now."""
    max_answer_cost_usd: float | None = Field(None, gt=0, le=1e6)
    """The most that a typical answer may cost."""
    vary: dict[str, list[Value]] = Field(default_factory=dict)
    """For a setting, the values to try in place of the usual ones. A single value fixes it."""


class SearchRequest(Record):
    subject: Subject
    options: SearchOptions
    max_context_chars: int | None
    """The limit in force, which may follow from that on cost."""
    screening: list[ScorerSpec]
    """Free scorers that stand in for the suite's until the finalists are chosen, or none."""
    models: dict[str, ModelSpec]
    """Embedding models that `vary` names."""


class TrialSummary(Record):
    """One trial. Number 0 is the system as it was."""

    number: int
    settings: Settings
    status: Literal["completed", "dropped", "over-limit"]
    """`dropped`: after its first tests, being behind a trial that costs no more."""
    score: float | None
    """On the search tests. For a dropped trial, it is estimated from the first of them."""
    test_count: int
    error_count: int
    context_chars: float | None
    """Like the next two, the mean for one answer."""
    cost_usd: float | None
    latency_ms: float | None
    selection_score: float | None = None
    """A finalist's, on the selection tests and by the suite's scorers."""
    is_on_frontier: bool = False
    """No completed trial scores higher for the same cost or less."""


class SearchState(Record):
    trials: list[TrialSummary] = Field(default_factory=list)
    best_number: int | None = None
    held_out: HeldOut | None = None


class Search(Task):
    suite: str
    system: str
    method: Method
    seed: int
    max_context_chars: int | None
    screened_by: list[str]
    """The scorers behind each trial's `score`."""
    cost_measure: CostMeasure
    """What the frontier holds the score against."""
    trials: list[TrialSummary]
    frontier: list[int]
    """The numbers of its trials, cheapest first."""
    best: Settings | None
    best_trial: int | None
    held_out: HeldOut | None
