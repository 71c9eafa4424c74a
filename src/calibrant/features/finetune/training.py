"""A fine-tune: compile the data, train on it, and gate what comes out."""

from shutil import rmtree

from calibrant.domain.finetune import Hyperparameters, Training, TrainingSet
from calibrant.errors import CalibrantError, InputError
from calibrant.features.finetune.adapters import upload_adapter
from calibrant.features.finetune.backends import TRAINING_LOG, trainer_for
from calibrant.features.finetune.children import end_strays, work_folder
from calibrant.features.finetune.configured import Weights, entry_of, weights_named
from calibrant.features.finetune.exporting import compile_run
from calibrant.features.finetune.gate_planning import Candidate, Seen, plan_gate
from calibrant.features.finetune.gating import Gatekeeper, end_candidate
from calibrant.features.finetune.orders import (
    FINETUNE,
    FinetuneOrder,
    FinetuneState,
    GateOrder,
    TrainRequest,
)
from calibrant.features.finetune.programs import trainer
from calibrant.features.finetune.training_sets import DraftSet, key_of
from calibrant.features.runs.lookup import find_run
from calibrant.features.suites.loading import load_stored
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import create_task, state_of
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.storage import open_storage
from calibrant.store.runs import StoredRun
from calibrant.store.tasks import StoredTask

_JOB_FOLDER = "job"
_TIMES_TOLD = 20


def create_finetune(caller: Caller, request: TrainRequest) -> StoredTask:
    stored = find_run(caller.workspace, request.run)
    base_model, weights = weights_named(caller, request.base_model, "baseModel")
    if weights.adapter:
        raise InputError(
            f"{base_model} is an adapter. Name a whole model to train.", field="baseModel"
        )
    backends = caller.project.finetune.backends
    backend_name, backend = entry_of(backends, request.backend, "backends", "backend")
    trainer_for(backend).check(weights.base)
    if not request.gate and (request.activate or request.graduate_to is not None):
        raise InputError("Only a gate's pass can release a model. Keep the gate.", field="gate")
    with DraftSet() as draft:
        record = compile_run(caller, stored, request, draft)
        _require_examples(record)
        gate: GateOrder | None = None
        worst_case_usd: float | None = 0.0
        if request.gate:
            seen = Seen([(record, draft.origins())])
            gate, worst_case_usd = _plan_gate(caller, stored, request, weights, seen)
        draft.publish(caller.workspace, record)
    if backend.type == "modal":
        caller.listener.notice("What Modal charges is outside the escrow and any cap.")
    order = FinetuneOrder(
        base_model=base_model,
        base=weights.base,
        backend=backend_name,
        is_on_modal=backend.type == "modal",
        hyperparameters=Hyperparameters.taken_from(request),
        seed=request.seed,
        training_set=record,
        gate=gate,
        notices=list(caller.listener.notices),
    )
    return create_task(
        caller,
        FINETUNE,
        order,
        worst_case_usd=worst_case_usd,
        max_cost_usd=request.max_cost_usd,
        suite_id=gate.suite.rpartition("@")[0] if gate else stored.run.suite_id,
    )


def _require_examples(record: TrainingSet) -> None:
    if not record.exported:
        counts = (f"{reason} {n:,}" for reason, n in record.skipped_by_reason.items() if n)
        raise InputError(
            f"Run {record.run_id} gives nothing to train on. Left out: {', '.join(counts)}. "
            "Lower --min-score or --hold-out, or choose a better run.",
            field="run",
        )


def _plan_gate(
    caller: Caller, stored: StoredRun, request: TrainRequest, weights: Weights, seen: Seen
) -> tuple[GateOrder, float | None]:
    reference = request.suite or stored.run.suite_id
    if reference is None:
        raise InputError(
            f"Run {stored.run.id} is of no stored suite, and the gate needs one. Name one with "
            "--suite, or pass --no-gate.",
            field="suite",
        )
    candidate = Candidate(FINETUNE, weights, is_adapter=True)
    return plan_gate(caller, load_stored(caller, reference), request, candidate, seen)


def gate_of(order: FinetuneOrder, task_id: str) -> GateOrder | None:
    """Its order was made before the task had an id."""
    if order.gate is None:
        return None
    report = order.gate.report.model_copy(update={"candidate": task_id})
    return order.gate.model_copy(update={"finetune": task_id, "report": report})


def carry_out(task: ActiveTask) -> None:
    order = task.request(FinetuneOrder)
    if task.state(FinetuneState).training is None:
        training = _train(task, order)
        task.save(task.state(FinetuneState).model_copy(update={"training": training}))
        _clear_away(task.id, order, task.state(FinetuneState))
    if gate := gate_of(order, task.id):
        Gatekeeper(task, gate, task.state(FinetuneState)).carry_out()


def _train(task: ActiveTask, order: FinetuneOrder) -> Training:
    workspace = task.caller.workspace
    _, backend = entry_of(
        task.caller.project.finetune.backends, order.backend, "backends", "backend"
    )
    task.tell(f"Preparing to train on {order.training_set.exported:,} examples")
    folder = work_folder(task.id) / _JOB_FOLDER
    key = key_of(workspace, order.training_set.id, "examples")
    open_storage().download(key, folder / trainer.DATA_FILE)
    job = {"base_model": order.base, "seed": order.seed, **dict(order.hyperparameters)}
    job["checkpoint_seconds"] = backend.checkpoint_seconds
    trainer.write_json(folder / trainer.JOB_FILE, job)
    told = None

    def on_step(progress: trainer.Data) -> None:
        nonlocal told
        step, step_count = progress["step"], progress["step_count"]
        if told != (told := step * _TIMES_TOLD // step_count):
            task.tell(f"Training: step {step:,} of {step_count:,}")

    report = trainer_for(backend).train(task, folder, on_step)
    if "error" in report:
        _clear_away(task.id, order, task.state(FinetuneState))
        raise CalibrantError(report["error"])
    upload_adapter(workspace, task.id, folder / trainer.ADAPTER_FOLDER)
    return Training.model_validate(report)


def after_cancelling(caller: Caller, stored: StoredTask) -> None:
    """A job on Modal would go on, and be paid for, with nobody following it."""
    order, task_id = FinetuneOrder.model_validate_json(stored.request), stored.task.id
    state = state_of(stored, FinetuneState)
    if state.training is None:
        end_strays(work_folder(task_id) / TRAINING_LOG, folder=caller.folder)
        _clear_away(task_id, order, state)
    elif order.gate:
        end_candidate(caller, task_id, order.gate)


def _clear_away(task_id: str, order: FinetuneOrder, state: FinetuneState) -> None:
    rmtree(work_folder(task_id) / _JOB_FOLDER, ignore_errors=True)
    if order.is_on_modal:
        from calibrant.features.finetune import on_modal

        on_modal.clear_away(task_id, state)
