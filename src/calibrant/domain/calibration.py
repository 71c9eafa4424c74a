"""How far judges and people agree, and what follows from it. Every score runs from 0 to 1."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import fsum, nan
from typing import Literal

from pydantic import Field

from calibrant.domain.record import Interval, Record

RHO_TO_NOMINATE = 0.85
FEWEST_TO_NOMINATE = 30
FEWEST_TO_CONFIRM = 50
"""A nomination on fewer rated items is provisional."""

RATING_LEVELS = 5

OfferReason = Literal[
    "random", "queued", "judges-disagree", "raters-disagree", "near-threshold", "second-opinion"
]


@dataclass(frozen=True, slots=True)
class Item:
    """One answer under one scorer and rubric version, with what people and judges gave it.

    Pass all of a run's answers, rated or not: the random share is a share of them.
    """

    id: str
    run_id: str = ""
    group: str | None = None
    ratings: Mapping[str, float] = field(default_factory=dict)
    """By rater."""
    settled: float | None = None
    """A rating that the raters settled on, to stand in place of their mean."""
    judges: Mapping[str, float] = field(default_factory=dict)
    """By judge. One that gave no usable verdict is absent."""
    ruled: float | None = None
    """What the rules gave it without asking a judge, as to a refusal. It measures no judge."""
    costs_usd: Mapping[str, float | None] = field(default_factory=dict)
    """By judge."""
    answer_length: int | None = None
    lot: str = ""
    """Its place in the order of the random draw. By default, a digest of its id."""
    drawn: bool = False
    """Whether the random draw has reached it: as a table says, or as `drawn_lots` works out."""
    probability: float | None = None
    """Only for a sample drawn elsewhere: the chance that this item had of being rated."""
    skipped_by: Collection[str] = ()
    queued: bool = False
    """Whether it was put at the front of the queue."""
    human: float = field(init=False, default=nan, compare=False)
    """The mean rating, rounded so that equal means tie in a ranking. NaN if it is unrated."""

    def __post_init__(self) -> None:
        if self.ratings:
            mean = round(fsum(self.ratings.values()) / len(self.ratings), 12)
            object.__setattr__(self, "human", mean if self.settled is None else self.settled)


class TableOptions(Record):
    """How to read a table of people's and judges' scores."""

    scale: str | None = None
    """`LOW:HIGH`, such as `1:5`. By default `0:1`."""
    judge_scale: str | None = None
    """If the judges use another."""
    human: list[str] = Field(default_factory=list)
    """The raters' columns. By default `human`."""
    judges: list[str] = Field(default_factory=list)
    """The judges' columns. By default `judges`."""
    by: str | None = None
    """A column, for a further report on each of its values."""
    probability: str | None = None
    """The column with each row's chance of being rated, unless all had the same."""
    next: int = Field(0, ge=0, le=1000)
    """How many rows to list for rating next."""


class ItemOffer(Record):
    """Why an item is put before a rater."""

    item_id: str
    reason: OfferReason
    probability: float
    """For `random`, the chance that any item had of being drawn so far. Otherwise 1."""


class Measure(Record):
    """A statistic over `n` items. It is None where it is undefined, as for a constant judge."""

    value: float | None
    interval: Interval | None
    n: int


class JudgeAgreement(Record):
    """One judge against the mean rating, over every rated item that it scored."""

    judge: str
    rho: float | None
    interval: Interval | None
    kappa: float | None
    kappa_interval: Interval | None
    n: int
    random_rho: Measure
    """Rho on the random share alone. Items picked for being hard can move `rho` either way."""
    bias: float | None
    """The judge's mean minus people's: above 0 it is lenient."""
    bias_interval: Interval | None
    length_leaning: Measure
    """Rho between an answer's length and how far the judge is above people on it."""
    cost_per_score_usd: float | None
    is_constant: bool
    """It gave every rated item the same score."""


class RaterPair(Record):
    raters: tuple[str, str]
    rho: float | None
    interval: Interval | None
    kappa: float | None
    kappa_interval: Interval | None
    exact_agreement: float
    n: int


class RaterAgainstRest(Record):
    """One rater against the mean of the others, as a judge is measured."""

    rater: str
    rho: float | None
    interval: Interval | None
    bias: float
    n: int


class InterRater(Record):
    rater_count: int
    alpha: float | None
    """Krippendorff's, for interval data."""
    alpha_interval: Interval | None
    n: int
    """Items with two ratings or more."""
    rho: float | None
    """The mean over `against_rest`: about the most to expect of a judge."""
    against_rest: list[RaterAgainstRest]
    pairs: list[RaterPair]


class Disagreement(Record):
    item_id: str
    judge: str
    score: float
    human: float
    gap: float
    """The judge's score minus the mean rating."""
    rating_count: int
    question: str | None = None
    """With `answer`, for a stored result. A table's row has neither."""
    answer: str | None = None


class CorrectedScore(Record):
    """The mean that people would give to all the items, from the random share and one judge."""

    judge: str
    estimate: float
    interval: Interval
    raw: float
    """The judge's own mean."""
    n: int
    """Rated items in the random share."""
    unanswered_count: int
    """Items that were drawn but passed over. The interval allows for any rating of them."""
    item_count: int
    more_ratings_to_halve: int
    """About how many more random ratings would halve the interval."""
    halving_needs_more_tests: bool
    """Rating every item would not halve it: the tests must grow along with the ratings."""


NominationCause = Literal["no-ratings", "no-judge", "too-few", "no-spread", "below-bar"]


class NominationVerdict(Record):
    status: Literal["nominated", "provisional", "none"]
    judge: str | None
    cause: NominationCause | None = None
    """Why none qualifies."""
    reason: str
    people: str
    """How the raters agree with each other. It names none of them."""
    next_steps: list[str]


class AgreementReport(Record):
    rho_per_judge: list[JudgeAgreement] = Field(alias="rho_per_judge")
    """Best first."""
    recommended_default_judge: str | None = Field(alias="recommended_default_judge")
    nomination: NominationVerdict
    corrected: list[CorrectedScore]
    """In the same order. Empty without a random share."""
    inter_rater: InterRater
    disagreements: list[Disagreement]
    """The widest gaps between people and the nominated judge, or else the first."""
    item_count: int
    rated_count: int
    random_count: int
