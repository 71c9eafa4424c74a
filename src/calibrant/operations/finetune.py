"""Operations on training data, fine-tunes and their gates."""

from pathlib import Path

from calibrant.domain.finetune import ExportOptions, Finetune, FinetuneGate, TrainingSet
from calibrant.domain.record import Record
from calibrant.features.finetune import adapters, exporting, training_sets
from calibrant.features.finetune.orders import FINETUNE, GATE, GateRequest, TrainRequest
from calibrant.features.finetune.starting import create_finetune, create_gate
from calibrant.features.finetune.view import finetune_view, gate_view
from calibrant.features.runs.lookup import find_run
from calibrant.features.tasks.managing import find_task
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import set_going
from calibrant.operations.operation import Document, Nothing, operation
from calibrant.operations.paging import Page, PageRequest
from calibrant.store.finetune.training_sets import TrainingSets


class ExportRun(ExportOptions):
    run: str


class ExportPicks(Record):
    preset: str | None = None
    """By default, every preset."""


class TrainingSetRequest(Record):
    training_set: str
    """An id, or `last`."""


class ReadTrainingSet(TrainingSetRequest):
    part: training_sets.Part = "examples"


class TrainingSetList(Page):
    training_sets: list[TrainingSet]


class FinetuneRequest(Record):
    finetune: str
    """An id, or `last`."""


class FetchAdapter(FinetuneRequest):
    path: Path


class Adapter(Record):
    path: str
    base_model: str


class FinetuneList(Page):
    finetunes: list[Finetune]


class GateReference(Record):
    gate: str
    """An id, or `last`."""


class GateList(Page):
    gates: list[FinetuneGate]


class FinetuneChoices(Record):
    base_models: list[str]
    backends: list[str]
    launchers: list[str]


@operation("POST runs/{run}/export-sft", "write")
def export_run_to_sft(caller: Caller, request: ExportRun) -> TrainingSet:
    """Make a training set of a run's best answers, keeping some tests out for the gate."""
    return exporting.export_run(caller, find_run(caller.workspace, request.run), request)


@operation("POST training-sets/from-picks", "write")
def export_preference_pairs(caller: Caller, request: ExportPicks) -> TrainingSet:
    """Make a training set of the arena's picks, each as a chosen and a rejected answer."""
    return exporting.export_picks(caller, request.preset)


@operation("GET training-sets", "read")
def list_training_sets(caller: Caller, request: PageRequest) -> TrainingSetList:
    """List training sets, newest first."""
    found = TrainingSets(caller.workspace).latest(request.limit + 1, request.start)
    page, next_start = request.take(found)
    return TrainingSetList(training_sets=page, next_start=next_start)


@operation("GET training-sets/{training_set}/file", "read")
def get_training_set_file(caller: Caller, request: ReadTrainingSet) -> Document:
    """Read a training set's examples, or their provenance, as JSON Lines."""
    record = training_sets.find_training_set(caller.workspace, request.training_set)
    chunks = training_sets.read_part(caller.workspace, record, request.part)
    return Document(chunks, "application/x-ndjson")


@operation("DELETE training-sets/{training_set}", "destroy")
def delete_training_set(caller: Caller, request: TrainingSetRequest) -> TrainingSet:
    """Delete a training set's files. A gate can then no longer tell which tests it held."""
    record = training_sets.find_training_set(caller.workspace, request.training_set)
    training_sets.delete_training_set(caller.workspace, record)
    return record


@operation("GET finetune-choices", "read")
def get_finetune_choices(caller: Caller, request: Nothing) -> FinetuneChoices:
    """List the base models, training back ends and launchers that the operator configured."""
    return FinetuneChoices(**{name: list(table) for name, table in caller.project.finetune})


@operation("POST runs/{run}/train-from-qa", "spend")
def train_from_qa(caller: Caller, request: TrainRequest) -> Finetune:
    """Train a LoRA adapter on a run's best answers, then gate it. Read it until it has ended."""
    stored = set_going(caller, create_finetune(caller, request), background=request.background)
    return finetune_view(caller.workspace, stored)


@operation("GET finetunes", "read")
def list_finetunes(caller: Caller, request: PageRequest) -> FinetuneList:
    """List fine-tunes, newest first."""
    workspace = caller.workspace
    found = workspace.tasks.latest(request.limit + 1, kinds=[FINETUNE], skip=request.start)
    page, next_start = request.take(finetune_view(workspace, stored) for stored in found)
    return FinetuneList(finetunes=page, next_start=next_start)


@operation("GET finetunes/{finetune}", "read")
def get_finetune(caller: Caller, request: FinetuneRequest) -> Finetune:
    """Read a fine-tune: its data, its progress, and its gate's verdict."""
    workspace = caller.workspace
    return finetune_view(workspace, find_task(workspace, request.finetune, FINETUNE))


@operation(None, "read")
def fetch_adapter(caller: Caller, request: FetchAdapter) -> Adapter:
    """Copy a fine-tune's weights from the storage to a folder."""
    task_id, order = adapters.find_trained(caller.workspace, request.finetune)
    adapters.download_adapter(caller.workspace, task_id, request.path)
    return Adapter(path=str(request.path), base_model=order.base)


@operation("POST post-finetune-qa", "spend")
def post_finetune_qa(caller: Caller, request: GateRequest) -> FinetuneGate:
    """Gate a tuned model on tests that it was not trained on. Read it until it has ended."""
    return gate_view(set_going(caller, create_gate(caller, request), background=request.background))


@operation("GET post-finetune-qa", "read")
def list_finetune_gates(caller: Caller, request: PageRequest) -> GateList:
    """List the gates that were run apart from a fine-tune, newest first."""
    found = caller.workspace.tasks.latest(request.limit + 1, kinds=[GATE], skip=request.start)
    page, next_start = request.take(map(gate_view, found))
    return GateList(gates=page, next_start=next_start)


@operation("GET post-finetune-qa/{gate}", "read")
def get_finetune_gate(caller: Caller, request: GateReference) -> FinetuneGate:
    """Read a gate's progress and verdict."""
    return gate_view(find_task(caller.workspace, request.gate, GATE))
