"""A fine-tune's task: train on its data, and gate what comes out."""

from shutil import rmtree

from calibrant.domain.finetune import Training
from calibrant.errors import CalibrantError
from calibrant.features.finetune.adapters import upload_adapter
from calibrant.features.finetune.backends import TRAINING_LOG, trainer_for
from calibrant.features.finetune.children import end_strays, work_folder
from calibrant.features.finetune.configured import entry_of
from calibrant.features.finetune.gating import Gatekeeper, end_candidate
from calibrant.features.finetune.orders import (
    FinetuneOrder,
    FinetuneState,
    gate_of,
)
from calibrant.features.finetune.programs import trainer
from calibrant.features.finetune.training_sets import key_of
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import state_of
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.storage import open_storage
from calibrant.store.tasks import StoredTask

_JOB_FOLDER = "job"
_TIMES_TOLD = 20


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
