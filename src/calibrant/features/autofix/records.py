"""What a loop was asked to do, and all that it has done so far."""

from typing import Any, Self

from pydantic import Field

from calibrant.domain.autofix import STANDING, Iteration, ProposedPatch, Review
from calibrant.domain.model import ModelSpec
from calibrant.domain.record import Record, Share, Text
from calibrant.domain.tuning import FlaggedChunk, HeldOut
from calibrant.features.tuning.subject import Subject, TuningOptions

KIND = "autofix"
MOST_ITERATIONS = 50
LONGEST_GUIDELINES = 2_000


class LoopOptions(TuningOptions):
    proposer: str | None = Field(None, min_length=1)
    """The model that writes patches. By default the suite's merger, or else its judge."""
    max_iterations: int = Field(3, ge=1, le=MOST_ITERATIONS)
    target_score: Share = 0.95
    """No further prompt is sought once the tests used for tuning score this."""
    guidelines: Text | None = Field(None, max_length=LONGEST_GUIDELINES)
    """What any new prompt must respect."""
    review: bool = True
    """Wait for a person on a plateau, or when the last iteration misses the target."""
    seed: int = 0
    """Decides which tests are held out."""


class LoopRequest(Record):
    subject: Subject
    options: LoopOptions
    proposer: ModelSpec | None
    edits_prompt: bool
    baseline_release: str = ""


class LoopState(Record):
    iterations: list[Iteration] = Field(default_factory=list)
    steps_done: list[str] = Field(default_factory=list)
    """Those that must not be paid for again, though they may have left no patch."""
    flagged_chunks: list[FlaggedChunk] = Field(default_factory=list)
    patches: list[ProposedPatch] = Field(default_factory=list)
    best_prompt: str | None = None
    """The id of a prompt edit. None for the original."""
    release: str | None = None
    reviews: list[Review] = Field(default_factory=list)
    added_iterations: int = 0
    is_final: bool = False
    """Nothing may change any more: the held-out tests are next."""
    held_out: HeldOut | None = None

    @property
    def chunk_patches(self) -> list[ProposedPatch]:
        return [p for p in self.patches if p.kind != "prompt-edit" and p.status in STANDING]

    @property
    def prompt_edits(self) -> list[ProposedPatch]:
        """Those that may be chosen. An accepted one can be beaten only by what builds on it."""
        standing = [p for p in self.patches if p.kind == "prompt-edit" and p.status in STANDING]
        accepted = {patch.id for patch in standing if patch.status == "accepted"}
        return [p for p in standing if not accepted or accepted.intersection(self.lineage(p))]

    @property
    def best_edit(self) -> ProposedPatch | None:
        return next((edit for edit in self.prompt_edits if edit.id == self.best_prompt), None)

    @property
    def kept(self) -> list[str]:
        return [patch.id for patch in (*self.chunk_patches, self.best_edit) if patch]

    @property
    def open_review(self) -> Review | None:
        return next((review for review in self.reviews if review.reviewed_at is None), None)

    def patch(self, patch_id: str | None) -> ProposedPatch | None:
        return next((patch for patch in self.patches if patch.id == patch_id), None)

    def lineage(self, patch: ProposedPatch) -> list[str]:
        """Its id, and those of the edits that it builds on."""
        parent = self.patch(patch.parent)
        return [patch.id, *(self.lineage(parent) if parent else [])]

    def with_patch(self, patch: ProposedPatch, **changes: Any) -> Self:
        patches = {each.id: each for each in (*self.patches, patch.model_copy(update=changes))}
        return self.model_copy(update={"patches": list(patches.values())})
