"""What both tuners report."""

from typing import Literal

from pydantic import Field

from calibrant.domain.case import Span
from calibrant.domain.record import Interval, Record, Text

Verdict = Literal["gain", "unproven", "no-real-gain", "worse"]
"""Only `gain` claims one. `unproven`: the score rose, but the interval takes in 0."""


class HeldOut(Record):
    """The original and the tuned system, on tests that took no part in the tuning."""

    baseline: float | None
    tuned: float | None
    gain: float | None
    interval: Interval | None
    """Of the gain."""
    p_value: float | None
    test_count: int
    verdict: Verdict
    summary: str

    @property
    def has_fallen(self) -> bool:
        """Proven or not: a change is no better for the loss being small."""
        return (self.gain or 0) < -1e-9


class Passage(Record):
    doc: Text
    span: Span
    text: Text


class FlaggedChunk(Passage):
    """Text behind wrong answers, which got better when the system ran without it."""

    line: int
    """Where it begins in the document's text, from 1."""
    reason: Text
    gain: float
    """Without it, the mean rise in score of the tests that were run again."""
    test_count: int
    """How many were run again."""
    improved: list[Text]
    """The ids of the tests that scored higher, lost the outdated fact, or found their source."""
    worsened: list[Text] = Field(default_factory=list)
    conflicts_with: Passage | None = None
    """The passage that it repeats with other facts, and which gives the right answers."""
