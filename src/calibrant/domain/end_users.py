"""End users' text: how it comes in, what is redacted, and how a test shows that it holds some."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError

from calibrant.domain.answer import Context, Route
from calibrant.domain.arena import MOST_VARIANTS, Feedback, Outcome, Source
from calibrant.domain.case import Case, Question
from calibrant.domain.record import Record, Text

ERASED = "[erased]"
ORIGIN_KEY = "arena"
"""Where a promoted test's `metadata` holds its `Origin`."""

Detail = Literal["email", "phone", "card"]
DETAILS: tuple[Detail, ...] = ("email", "phone", "card")
Name = Annotated[Text, Field(min_length=1, max_length=200)]


def _askable(question: Question) -> Question:
    try:
        return Case(question=question).question
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


Askable = Annotated[Question, AfterValidator(_askable)]


class Redaction(Record):
    """What is taken out of end users' text before it is stored or sent to a model."""

    details: list[Detail] = Field(default_factory=list)
    patterns: list[str] = Field(default_factory=list, max_length=50)
    """Regular expressions of the operator's own, such as for customer numbers."""


class Asked(Record):
    question: Askable
    external_id: Name | None = None
    """Your own id for it. Sent again with the same id, nothing is stored or paid for twice."""
    end_user: Name | None = None
    """Your own id for the person, by which their text can be erased. Not their name or address."""
    metadata: dict[str, Any] = Field(default_factory=dict)


class LoggedAnswer(Record):
    variant: Name
    """A `slug@version`, or any name of your own."""
    text: Text
    contexts: list[Context] | None = None
    route: Route | None = None
    latency_ms: float | None = Field(None, ge=0)
    cost_usd: float | None = Field(None, ge=0)


class LoggedImpression(Asked):
    answers: list[LoggedAnswer] = Field(min_length=2, max_length=MOST_VARIANTS)
    """In the order in which they were shown."""
    winner: str | None = None
    """If the person has picked already: a variant, or a label such as A."""
    outcome: Outcome | None = None
    """`tie` or `both-bad`, in place of a winner."""
    picked_by: Name | None = None


class Conversation(Asked):
    """An ordinary exchange: `question` is all that came before the last answer."""

    answer: Text
    variant: Name = "logged"
    """What answered: a `slug@version`, or any name of your own."""
    contexts: list[Context] | None = None
    feedback: Feedback | None = None


class OriginAnswer(Record):
    label: str
    variant: str
    text: Text
    contexts: list[Context] | None = None
    route: Route | None = None
    score: float | None = None
    """The judge's weighted mean, if it had scored the answer by then."""


class Origin(Record):
    """What a promoted test was made from, as it stood then."""

    impression_id: str
    source: Source
    preset: str | None = None
    asked_at: datetime
    answers: list[OriginAnswer]
    """In the order shown."""
    outcome: Outcome | None = None
    winner: str | None = None
    feedback: Feedback | None = None
    promoted_at: datetime
    candidate_reference: Text | None = None
    """It grades nothing until someone confirms it."""
    reference_status: Literal["missing", "candidate", "confirmed"]
    reviewed_by: str | None = None
    reviewed_at: datetime | None = None


def is_from_end_user(case: Case) -> bool:
    origin = case.metadata.get(ORIGIN_KEY)
    return isinstance(origin, dict) and "impressionId" in origin


def awaits_reference(case: Case) -> bool:
    return not case.references and is_from_end_user(case)
