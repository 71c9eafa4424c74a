"""The live arena: presets of variants, the impressions that people see, and their picks."""

from datetime import datetime
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple

from pydantic import Field

from calibrant.domain.case import Question
from calibrant.domain.record import Record, Text
from calibrant.domain.result import Result
from calibrant.domain.score import ScorerInfo
from calibrant.domain.suite import ScorerSpec

LABELS = ascii_uppercase
"""What a person knows an impression's answers by, in the order shown."""
MOST_VARIANTS = 20

Outcome = Literal["winner", "tie", "both-bad"]
Source = Literal["asked", "logged", "imported", "conversation"]
"""`asked`: Calibrant got the answers. `logged`: an application sent its own. `imported`: from a
file of picks. `conversation`: an ordinary logged conversation, with one answer and no preset."""
Feedback = Literal["up", "down"]


class PresetSettings(Record):
    """What can be set when a preset is made, and changed later."""

    suite: str | None = None
    """The stored suite whose scorers and judge score the impressions."""
    scorers: list[ScorerSpec] = Field(default_factory=list)
    """In place of the suite's."""
    judge: str | None = None
    """In place of the suite's."""
    daily_answer_budget_usd: float = Field(10.0, ge=0, le=1e9)
    """The most that asking the variants may cost in one day, where their prices are known."""
    daily_judge_budget_usd: float = Field(1.0, ge=0, le=1e9)
    """The most that scoring impressions may cost in one day, from midnight UTC."""
    wait_seconds: float = Field(60, gt=0, le=600)
    """How long a person waits for the slowest variant. The others are then shown without it."""
    prefilter_keep: int = Field(3, ge=1, le=MOST_VARIANTS)
    """How many warm variants are asked each question, beside the incumbent and the cold ones."""
    auto_demote: bool = True
    """Take out a variant once picks have shown it to be worse."""

    @property
    def is_judged(self) -> bool:
        return bool(self.suite or self.scorers or self.judge)


class Preset(PresetSettings):
    id: str
    name: str
    variants: list[str]
    """Each a `slug@version`. Empty only where all the answers are logged or imported."""
    incumbent: str | None
    """The variant that the others must beat. None only where there are no variants."""
    created_at: datetime


class Pick(Record):
    outcome: Outcome
    winner: str | None = None
    """The variant, where the outcome is `winner`."""
    picked_by: str
    picked_at: datetime


class VariantAnswer(Record):
    variant: str
    """A `slug@version`, or for logged answers whatever the application calls it."""
    result: Result = Field(default_factory=Result)
    """The answer with its contexts and route, or the error; later, the judge's scores too."""


class Impression(Record):
    """Frozen once its answers are in. Only the pick and the judge's scores come later."""

    id: str
    preset_id: str | None
    source: Source
    question: Question
    answers: list[VariantAnswer]
    """In the order shown. One that failed keeps its place here, but was not shown."""
    incumbent: str | None = None
    """The preset's, at the time."""
    left_out: list[str] = Field(default_factory=list)
    """The preset's variants that were not asked."""
    saved_usd: float | None = None
    """What asking those would have been expected to cost."""
    scorers: list[ScorerInfo] = Field(default_factory=list)
    """Those that scored its answers, once any have."""
    feedback: Feedback | None = None
    end_user: Text | None = None
    """The application's own id for the person, by which their text can be erased."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    pick: Pick | None = None
    created_by: str
    created_at: datetime
    erased_at: datetime | None = None
    """Its text is gone. The variants, the pick and the scores remain."""

    @property
    def shown(self) -> dict[str, VariantAnswer]:
        """By label."""
        answered = (each for each in self.answers if each.result.answer is not None)
        return dict(zip(LABELS, answered, strict=False))

    @property
    def awaits_answers(self) -> bool:
        return any(not (each.result.answer or each.result.error) for each in self.answers)

    @property
    def is_blind(self) -> bool:
        """Whether the variants must stay hidden, because a person has yet to pick."""
        has_choice = len(self.shown) > 1 or self.awaits_answers
        return self.source == "asked" and self.pick is None and has_choice


class Vote(NamedTuple):
    """A pick without the texts: all that a leaderboard needs."""

    number: int
    """Grows with each pick."""
    question_digest: str
    """The same for impressions of the same question."""
    shown: tuple[str, ...]
    """The variants, in the order shown."""
    winner: str | None


class Judged(NamedTuple):
    """What the judge made of an impression, without the answers' texts."""

    question: str
    scores: dict[str, float]
    """Each variant's weighted mean. One that failed, or was not scored, is absent."""


class PreferencePair(NamedTuple):
    question: Question
    chosen: str
    rejected: str
    impression_id: str
