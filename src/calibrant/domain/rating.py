"""People's ratings of answers, the cards that they rate, and what they say about tests."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from calibrant.domain.case import ToolCall
from calibrant.domain.record import Record, Share, Text

LONGEST_REMARK = 10_000

OfferReason = Literal[
    "random",
    "queued",
    "judges-disagree",
    "raters-disagree",
    "near-threshold",
    "second-opinion",
    "unprompted",
]
"""`unprompted`: the rater chose the answer."""


class Rater(Record):
    user_id: Text = Field(min_length=1, max_length=200, pattern=r"\S")
    display_name: Text | None = Field(None, max_length=200)
    role: Text | None = Field(None, max_length=200)


class Offer(Record):
    """Why an answer was put before a rater. The server works it out; no client can claim it."""

    reason: OfferReason
    probability: Share | None
    """The chance that its draw had of picking it; 1 if it was picked by rule."""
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


class Passage(Record):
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
    contexts: list[Passage]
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
