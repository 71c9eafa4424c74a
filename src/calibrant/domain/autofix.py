"""What an Auto-Fix loop reports: its iterations, its patches, and what people decided."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from calibrant.domain.case import Span
from calibrant.domain.record import Record, Text
from calibrant.domain.run import Escrow
from calibrant.domain.task import PauseCause, TaskStatus
from calibrant.domain.tuning import FlaggedChunk, HeldOut

PatchKind = Literal["prompt-edit", "chunk-exclusion", "chunk-rewrite"]
PatchStatus = Literal["trying", "dropped", "refused", "passed", "accepted", "rejected"]
"""The loop drops a patch that does not help, and refuses one that does harm or cheats.
One that passed, a person may accept or reject."""

STANDING: tuple[PatchStatus, ...] = ("passed", "accepted")


class PatchEvidence(Record):
    """From the tests that the patch was tried on. They guided the loop, so they prove no gain."""

    test_count: int
    score_before: float | None
    score_after: float | None
    fixed: list[Text]
    """The ids of the tests that pass only with the patch."""
    broken: list[Text]


class ProposedPatch(Record):
    id: str
    iteration: int
    kind: PatchKind
    status: PatchStatus = "trying"
    verdict: Text = ""
    """Why it has that status."""
    reasoning: Text
    """Why it was proposed, in the proposer's words or the flag's."""
    parent: str | None = None
    """The prompt edit that it builds on."""
    doc: Text | None = None
    span: Span | None = None
    before: Text
    after: Text
    diff: list[Text]
    """Sentence by sentence: each line begins with `-`, `+` or a space."""
    evidence: PatchEvidence | None = None
    release: str | None = None
    """The system as it passed with this patch. It is not active."""


class FailureCause(Record):
    cause: Text
    reasoning: Text
    count: int
    test_ids: list[Text]
    """A few of them."""


class Iteration(Record):
    """Its scores are on the tests used for tuning."""

    number: int
    started_at: datetime
    score_before: float | None
    score_after: float | None = None
    causes: list[FailureCause]
    notes: list[Text] = Field(default_factory=list)
    finished_at: datetime | None = None


class Review(Record):
    """A snapshot of the loop as it stopped for a person, and their answer."""

    after_iteration: int
    cause: Literal["plateau", "target-missed"]
    score: float | None
    kept: list[str]
    release: str | None
    created_at: datetime
    reviewer: str | None = None
    reviewed_at: datetime | None = None
    guidelines: Text | None = None
    accepted: list[str] = Field(default_factory=list)
    rejected: list[str] = Field(default_factory=list)


class EscrowCalculation(Record):
    total_cost_usd: float | None
    """With every iteration used, and replies of a usual length. None if a price is unknown."""
    max_cost_usd: float | None
    """With every reply as long as its cap allows."""
    escrow_usd: float | None
    """What would be frozen: the lesser of the worst case and the cap."""
    one_round_usd: float | None
    """The smallest cap that is taken."""
    needs_confirmation: bool
    max_iterations: int
    test_count: int
    held_out_count: int
    proposer: str | None
    notes: list[str]


class AutoFixLoop(Record):
    id: str
    status: TaskStatus | Literal["humanReviewRequired"]
    pause_cause: PauseCause | None
    stop_reason: str | None
    activity: str | None
    suite: str
    suite_id: str
    system: str
    proposer: str | None
    target_score: float
    max_iterations: int
    """With any that a review added."""
    original_prompt: Text | None
    prompt: Text | None
    """The best one found; on a tie, the original. None if the system has no prompt."""
    kept: list[str]
    """The ids of the patches that make up the result."""
    baseline_release: str
    release: str | None
    """The system with the kept patches. None if there are none."""
    is_applied: bool
    held_out: HeldOut | None
    """None until the loop has completed."""
    flagged_chunks: list[FlaggedChunk]
    patches: list[ProposedPatch]
    iterations: list[Iteration]
    reviews: list[Review]
    cost_usd: float | None
    escrow: Escrow | None
    created_by: str
    created_at: datetime
    finished_at: datetime | None
