"""People's ratings of answers, the cards that they rate, and what they say about tests."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from calibrant.domain.calibration import OfferReason
from calibrant.domain.case import ToolCall
from calibrant.domain.record import Interval, Record, Share, Text

LONGEST_REMARK = 10_000


class Rater(Record):
    user_id: Text = Field(min_length=1, max_length=200, pattern=r"\S")
    display_name: Text | None = Field(None, max_length=200)
    role: Text | None = Field(None, max_length=200)


class Offer(Record):
    """Why an answer was put before a rater. The server works it out; no client can claim it."""

    reason: OfferReason | Literal["unprompted"]
    """`unprompted`: the rater chose it."""
    probability: Share | None
    """For `random`, the chance that any answer had of being drawn by then. By rule, it is 1."""
    note: str | None = None
    """Why it was queued."""


class Rating(Record):
    id: str
    workspace: str
    rater: Rater
    test_result_id: str
    """The result that was shown. The rating counts for every run that scored the same answer."""
    test_id: str
    scorer_key: str
    rubric_version: str
    score: Share
    reasoning: Text | None = None
    duration_ms: float | None = None
    offer: Offer
    stale: bool = False
    """The rubric has been edited since, so it is left out of every figure."""
    created_at: datetime
    updated_at: datetime


class Skip(Record):
    """A rater passed over an answer, and is not offered it again."""

    id: str
    test_result_id: str
    scorer_key: str


class Level(Record):
    score: float
    label: str
    description: str


class Rubric(Record):
    """A scorer's standard, in words for a person."""

    scorer_key: str
    version: str
    question: str
    """What the rater is asked."""
    guidance: list[str]
    """Paragraphs."""
    levels: list[Level]
    """Five, from 0 to 1."""


class CardContext(Record):
    text: str
    doc: str | None = None


class Card(Record):
    """All that a rater sees of a result. It names no system and holds no judge's score."""

    test_result_id: str
    test_id: str
    scorer_key: str
    rubric_version: str
    question: str
    answer: str
    tool_calls: list[ToolCall]
    references: list[str]
    expect_refusal: bool
    contexts: list[CardContext]
    offer: Offer | None = None
    """Not for the rater's eyes, since it hints at the judge's score."""
    own_score: float | None = None
    """What this rater has given it."""


FeedbackKind = Literal["wrong-reference", "bad-question"]
FeedbackStatus = Literal["open", "accepted", "dismissed"]


class Feedback(Record):
    """A rater's remark on a test, for the suite's owner to accept or dismiss."""

    id: str
    kind: FeedbackKind
    status: FeedbackStatus = "open"
    rater: Rater
    suite_id: str | None
    """None for a graded table."""
    test_result_id: str
    test_id: str
    question: str
    references: list[str]
    """As the rater saw them."""
    corrected_references: list[str] = Field(default_factory=list)
    corrected_question: str | None = None
    """Without one, accepting a bad question removes its test."""
    comment: str | None = None
    suite_version: int | None = None
    """The version that took it in."""
    created_at: datetime


class DefaultJudge(Record):
    """A nomination in force: who grades under this scorer and rubric, unless another is pinned."""

    scorer_key: str
    rubric_version: str
    judge: str
    """The model's name."""
    alias: str
    """What the run that earned it called the model."""
    rho: float
    n: int
    provisional: bool


class Correction(Record):
    """The score that people would give, from their ratings of a random sample."""

    estimate: float
    interval: Interval
    scorer_keys: list[str]
    """Those whose ratings went into it. Any others count as they scored."""
    rated_count: int
    skipped_count: int
    """Drawn, but skipped. The interval allows for any rating of them."""
    more_ratings_to_halve: int
    """About how many more random ratings would halve the interval."""
    halving_needs_more_tests: bool
    """Rating every answer would not halve it: the tests must grow along with the ratings."""


class CorrectedComparison(Record):
    """A minus B as people would score them. The figures need a random sample on both sides."""

    a: Correction | None
    b: Correction | None
    difference: float | None = None
    interval: Interval | None = None
    rated_count: int = 0
    """Tests whose answers were drawn and rated on both sides."""


class SheetRow(Record):
    """One row of a filled-in spreadsheet. It names a result, or else a test of a given run."""

    test_result_id: str | None = None
    test_id: str | None = None
    scorer_key: str | None = None
    rubric_version: str | None = None
    """The one that the sheet showed."""
    rater: Rater | None = None
    score: Share | None = None
    skipped: bool = False
    reasoning: Text | None = Field(None, max_length=LONGEST_REMARK)
    duration_ms: float | None = Field(None, ge=0, allow_inf_nan=False)
    corrected_reference: Text | None = Field(None, pattern=r"\S", max_length=LONGEST_REMARK)
    bad_question: Text | None = Field(None, pattern=r"\S", max_length=LONGEST_REMARK)
    """What is wrong with it."""
