"""Training data, fine-tunes, and the verdicts of their gates."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from calibrant.domain.findings import Comparison
from calibrant.domain.record import Record, Share
from calibrant.domain.suite import DEFAULT_THRESHOLD
from calibrant.domain.task import Task

SkipReason = Literal[
    "heldOut",
    "error",
    "unscored",
    "refusal",
    "hallucination",
    "lowScore",
    "ratedLow",
    "incomplete",
    "duplicate",
]
"""A result counts under the first that applies. docs/reference/fine-tuning.md defines each."""

LeftOutReason = Literal["trainedOn", "sameGroup", "passedOver"]


class ExportOptions(Record):
    min_score: Share = DEFAULT_THRESHOLD
    hold_out: float = Field(0.2, ge=0, lt=1)
    """The share of tests that is kept for the gate, in whole groups."""
    include_contexts: bool = False
    prompt: str | None = None
    """The system message. By default the run's own; empty for none."""
    seed: int = Field(0, ge=0, lt=2**32)


class TrainingSet(Record):
    """Examples in storage, with their provenance."""

    id: str
    format: Literal["sft", "preference"]
    run_id: str | None = None
    suite: str | None = None
    suite_version: int | None = None
    system: str | None = None
    preset: str | None = None
    options: ExportOptions | None = None
    exported: int
    skipped: int
    skipped_by_reason: dict[SkipReason, int]
    held_out_test_count: int = 0
    sha256: str
    """Of the file of examples."""
    notices: list[str] = Field(default_factory=list)
    created_at: datetime


class ExampleOrigin(Record):
    """One line of provenance: what became of one result, or of one pick."""

    line: int | None = None
    """Its example's line in the file, from 1."""
    reason: SkipReason | None = None
    question_digest: str
    result_id: str | None = None
    test_id: str | None = None
    group: str | None = None
    score: float | None = None
    impression_id: str | None = None


class Hyperparameters(Record):
    epochs: float = Field(3, gt=0, le=100)
    learning_rate: float = Field(2e-4, gt=0, le=1)
    batch_size: int = Field(4, ge=1, le=256)
    rank: int = Field(16, ge=1, le=256)
    """LoRA's."""
    max_length: int = Field(4096, ge=16, le=131_072)
    """In tokens. A longer example is left out, and counted."""


class Training(Record):
    """How a finished job went."""

    step_count: int
    example_count: int
    too_long_count: int
    unwritable_count: int
    """Examples that the base model's chat template refused, or whose tool calls it dropped."""
    first_loss: float
    last_loss: float
    resumed_from_step: int | None
    device: str


class GateReport(Record):
    candidate: str
    suite: str
    fail_under: float
    margin: float
    baseline_run_id: str
    test_count: int
    left_out: dict[LeftOutReason, int]
    run_id: str | None = None
    passed: bool | None = None
    """None until there is a verdict."""
    score: float | None = None
    """The mean with errors and failed scores counted as 0."""
    reasons: list[str] = Field(default_factory=list)
    comparison: Comparison | None = None
    release: str | None = None
    """What a pass released."""
    is_activated: bool = False
    graduated_to: str | None = None
    """The arena preset."""
    not_graduated_because: list[str] = Field(default_factory=list)
    """The arena asks more than the gate: that it is clearly better than the incumbent."""


class FinetuneGate(GateReport, Task):
    notices: list[str]


class Finetune(Task):
    base_model: str
    backend: str
    training_set: TrainingSet
    hyperparameters: Hyperparameters
    training: Training | None
    adapter: str | None
    """Where in the storage its weights are."""
    gate: GateReport | None
    notices: list[str]
