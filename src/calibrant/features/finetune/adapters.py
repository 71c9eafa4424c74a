"""A fine-tune's weights, in the storage."""

from pathlib import Path

from calibrant.errors import ConflictError
from calibrant.features.finetune.orders import FINETUNE, FinetuneOrder, FinetuneState
from calibrant.features.finetune.programs.trainer import ADAPTER_FILES
from calibrant.features.tasks.managing import find_task, state_of
from calibrant.features.workspaces.storage import open_storage
from calibrant.store.workspaces import Workspace


def adapter_key(workspace: Workspace, task_id: str) -> str:
    return f"finetunes/{workspace.id}/{task_id}"


def find_trained(workspace: Workspace, reference: str) -> tuple[str, FinetuneOrder]:
    stored = find_task(workspace, reference, FINETUNE)
    task = stored.task
    if state_of(stored, FinetuneState).training is None:
        raise ConflictError(f"{task.id} has no weights: it is {task.status}.", field="finetune")
    return task.id, FinetuneOrder.model_validate_json(stored.request)


def upload_adapter(workspace: Workspace, task_id: str, folder: Path) -> None:
    storage = open_storage()
    for name in ADAPTER_FILES:
        storage.put(f"{adapter_key(workspace, task_id)}/{name}", folder / name)


def download_adapter(workspace: Workspace, task_id: str, folder: Path) -> None:
    storage = open_storage()
    for name in ADAPTER_FILES:
        storage.download(f"{adapter_key(workspace, task_id)}/{name}", folder / name)
