"""End users' text: how it comes in, what is redacted, and how a test shows that it holds some."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError

from calibrant.domain.answer import Answer, Context, Route
from calibrant.domain.arena import MOST_VARIANTS, Feedback, Impression, Outcome, Source
from calibrant.domain.case import Case, Question, question_text
from calibrant.domain.record import Record, Text, digest
from calibrant.domain.result import Result
from calibrant.domain.score import BareScore, Score

LONGEST_QUESTION = 200_000
ERASED = "[erased]"
ORIGIN_KEY = "arena"
"""Where a promoted test's `metadata` holds its `Origin`."""

Detail = Literal["email", "phone", "card"]
DETAILS: tuple[Detail, ...] = ("email", "phone", "card")
Name = Annotated[Text, Field(min_length=1, max_length=200)]

_FIGURES_OF_AN_ANSWER = ("route", "declined", "truncated", "repeat", "latency_ms", "cost_usd")


def _askable(question: Question) -> Question:
    try:
        question = Case(question=question).question
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    if len(question_text(question)) > LONGEST_QUESTION:
        raise ValueError(f"the question has more than {LONGEST_QUESTION:,} characters")
    if isinstance(question, list) and not any(message.get("content") for message in question):
        raise ValueError("the question is empty")
    return question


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
    test_result_id: str
    """Under which it is rated."""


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


def impression_id_of(case: Case) -> str | None:
    """None unless the test was promoted, and so holds an end user's text."""
    origin = case.metadata.get(ORIGIN_KEY)
    named = origin.get("impressionId") if isinstance(origin, dict) else None
    return named if isinstance(named, str) and named else None


def is_from_end_user(case: Case) -> bool:
    return impression_id_of(case) is not None


def awaits_reference(case: Case) -> bool:
    return not case.references and is_from_end_user(case)


def live_case(impression: Impression) -> Case:
    """Its question alone, marked as an end user's."""
    origin = {ORIGIN_KEY: {"impressionId": impression.id}}
    return Case(id=impression.id, question=impression.question, metadata=origin)


def verdict_prefix(case: Case) -> str:
    """A verdict may quote an end user, so it is cached where erasing their question finds it."""
    return f"impression:{digest(case.question)}:" if is_from_end_user(case) else ""


def stand_in_for(case: Case) -> Case:
    """What takes a promoted test's place once it is erased."""
    origin = {ORIGIN_KEY: {"impressionId": impression_id_of(case)}}
    return Case(id=case.id, question=ERASED, group=case.group, tags=case.tags, metadata=origin)


def without_text(result: Result) -> Result:
    """An answer, a judge's reasoning and even an error may repeat the question."""
    answer = result.answer and Answer(
        text=ERASED,
        **{name: getattr(result.answer, name) for name in _FIGURES_OF_AN_ANSWER},
    )
    return result.model_copy(
        update={
            "answer": answer,
            "error": result.error and ERASED,
            "scores": {key: _score_without_text(score) for key, score in result.scores.items()},
            "diagnosis": result.diagnosis
            and result.diagnosis.model_copy(update={"explanation": ERASED}),
        }
    )


def _score_without_text(score: BareScore) -> BareScore:
    blank: dict[str, Any] = {"reasoning": ERASED, "claims": [], "raw_reply": None}
    if isinstance(score, Score):
        blank["members"] = {name: _score_without_text(own) for name, own in score.members.items()}
    return score.model_copy(update=blank)
