"""An attempt to make a judge agree better with people, by adding to its rubric."""

from typing import Literal

from pydantic import Field

from calibrant.domain.record import Interval, Record

Outcome = Literal["adopted", "proven", "unproven", "no-disagreement"]
"""`proven`: agreement rose, but the rubric waits for a review, or has no stored suite to go to."""

HEADLINES: dict[Outcome, str] = {
    "adopted": "The new rubric is adopted.",
    "proven": "The new rubric agrees better with people, and is not adopted yet.",
    "unproven": "The rubric stays as it is.",
    "no-disagreement": "There is nothing to learn from.",
}


class HeldOutAgreement(Record):
    """With the current rubric and the proposed one, on ratings that the proposal never saw."""

    n: int
    rho_before: float | None
    rho_after: float | None
    gain: float
    interval: Interval
    """Of the gain."""
    p_value: float
    """The chance of so large a gain from a rubric that is no better."""
    kappa_before: float | None
    kappa_after: float | None
    failed_count: int
    """Answers with no verdict under the proposed rubric. Each counts as the worst one possible."""


class Proposal(Record):
    guidance: str | None
    """None if the proposer gave no usable reply."""
    reasoning: str
    example_result_ids: list[str]
    extra_guidance: str
    """The scorer's option of that name: its earlier text, the guidance and the examples."""
    rubric_version: str


class Improvement(Record):
    """Its fields are filled in as the work goes on."""

    proposal: Proposal | None = None
    held_out: HeldOutAgreement | None = None
    outcome: Outcome | None = None
    reason: str | None = None
    suite_version: int | None = None
    """The version that adopted it."""
    carried_rating_count: int = 0
    """Held-out ratings that now stand under the new rubric too."""
    scorer_yaml: str | None = None
    """The scorer's entry for a suite file."""
    next_steps: list[str] = Field(default_factory=list)
