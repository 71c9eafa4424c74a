"""What a caller asks for, what a task is told once that is settled, and what it saves."""

from pydantic import Field, field_validator

from calibrant.domain.findings import GateVerdict
from calibrant.domain.finetune import (
    ExportOptions,
    GateReport,
    Hyperparameters,
    Training,
    TrainingSet,
)
from calibrant.domain.record import Record, Share
from calibrant.domain.release import Setup
from calibrant.features.finetune.configured import Weights
from calibrant.features.runs.options import CallOptions

FINETUNE, GATE = "finetune", "gate"
DEFAULT_MARGIN = 0.1


class GateTerms(CallOptions):
    fail_under: Share | None = None
    """The floor. By default, the suite's threshold."""
    baseline: str | None = None
    """A run. By default the one that was trained on, or else the system's active release's last."""
    margin: Share = DEFAULT_MARGIN
    """A loss greater than this must be ruled out."""
    system: str | None = None
    """The chat or rag system whose model the candidate replaces."""
    launcher: str | None = None
    """A name under `finetune.launchers` in calibrant.toml. By default, the first."""
    activate: bool = False
    """On a pass, make it the system's active release."""
    graduate_to: str | None = None
    """On a pass, graduate it to this arena preset."""
    allow_uncalibrated: bool = False
    """Graduate it though the judge is not calibrated."""
    served_as: str | None = None
    """The model alias that serves a launched candidate for good. Its release asks that."""
    background: bool = False

    @field_validator("batch")
    @classmethod
    def _is_not_by_batch(cls, batch: bool | None) -> bool | None:
        if batch:
            raise ValueError(
                "a gate cannot wait a day for a batch with its candidate up; leave it out"
            )
        return batch


class GateRequest(GateTerms):
    suite: str
    finetune: str | None = None
    """A completed fine-tune's id, or `last`. It is launched, unless `model` already serves it."""
    weights: str | None = None
    """A model to launch: an alias under `finetune.base_models`."""
    model: str | None = None
    """The alias of a model that is already up."""
    release: str | None = None
    """A release whose model is already up."""
    trained_on: list[str] | None = Field(None, max_length=100)
    """Ids of training sets. By default a fine-tune's own, or else every export of the suite."""
    trained_digests: list[str] = Field(default_factory=list, max_length=1_000_000)
    """The `questionDigest` of each further question that it was trained on."""


class TrainRequest(GateTerms, ExportOptions, Hyperparameters):
    run: str
    base_model: str | None = None
    """An alias under `finetune.base_models` in calibrant.toml. By default, the first."""
    backend: str | None = None
    """A name under `finetune.backends`. By default, the first."""
    gate: bool = True
    suite: str | None = None
    """For the gate. By default, the run's."""


class GateOrder(Record):
    report: GateReport
    """As it stands before the run."""
    suite: str
    """`id@version`."""
    terms: GateTerms
    slug: str
    setup: Setup
    """The system that a pass releases. While a candidate is launched, that is its model."""
    release: str | None = None
    launcher: str | None = None
    weights: Weights | None = None
    finetune: str | None = None
    """The task whose adapter goes with `weights`."""
    training_sets: list[str]
    trained_digests: list[str]
    notices: list[str]


class GateState(Record):
    run_id: str | None = None
    verdict: GateVerdict | None = None
    release: str | None = None
    is_activated: bool = False
    graduated_to: str | None = None
    not_graduated_because: list[str] = Field(default_factory=list)


class FinetuneOrder(Record):
    base_model: str
    """As the caller knows it."""
    base: str
    backend: str
    is_on_modal: bool
    hyperparameters: Hyperparameters
    seed: int
    training_set: TrainingSet
    gate: GateOrder | None
    notices: list[str]


class FinetuneState(GateState):
    call_id: str | None = None
    """Of the call on Modal."""
    ended_calls: int = 0
    training: Training | None = None
    """Set once the adapter is in the storage."""


def gate_of(order: FinetuneOrder, task_id: str) -> GateOrder | None:
    """Its order was made before the task had an id."""
    if order.gate is None:
        return None
    report = order.gate.report.model_copy(update={"candidate": task_id})
    return order.gate.model_copy(update={"finetune": task_id, "report": report})
