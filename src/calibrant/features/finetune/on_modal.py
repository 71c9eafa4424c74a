"""Training on Modal. The job goes on there whatever becomes of this process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import modal
from modal import exception as errors

from calibrant.domain.finetune_settings import ModalBackend
from calibrant.domain.secrets import masked
from calibrant.errors import InputError, RunStoppedError
from calibrant.features.finetune.orders import FinetuneState
from calibrant.features.finetune.programs import modal_app
from calibrant.features.finetune.programs.trainer import (
    ADAPTER_FILES,
    ADAPTER_FOLDER,
    DATA_FILE,
    JOB_FILE,
    Data,
)
from calibrant.features.tasks.active import ActiveTask, Pause

POLL_SECONDS = 5.0
_MOST_FAULTS_IN_A_ROW = 60
_PASSING_FAULTS = (errors.ConnectionError, errors.InternalError, errors.ServiceError)
_ENDINGS = (
    errors.TimeoutError,  # Not Python's own: the job ran too long, or its result has expired.
    errors.RemoteError,
    errors.ExecutionError,
    errors.InternalFailure,
    errors.NotFoundError,
)


class ModalTrainer:
    def __init__(self, backend: ModalBackend) -> None:
        self._backend = backend

    def check(self, base_model: str) -> None:
        if Path(base_model).is_absolute():
            raise InputError(
                "Modal cannot read a folder on this machine. Name a model on the Hugging Face hub.",
                field="baseModel",
            )
        if not all(map(modal.config.config.get, ("token_id", "token_secret"))):
            raise InputError(
                "Modal needs a token. Set MODAL_TOKEN_ID and MODAL_TOKEN_SECRET, or run "
                "`modal token new`.",
                field="backend",
            )

    def train(self, task: ActiveTask, folder: Path, on_step: Callable[[Data], None]) -> Data:
        state = task.state(FinetuneState)
        with _explained():
            call_id = _call_of(task.id, state) or self._spawn(task, state, folder)
            while True:
                task.save(state := state.model_copy(update={"call_id": call_id}))
                report = _follow(task, state, call_id, on_step)
                if "owner" not in report:
                    break
                call_id = report["owner"]
            if "error" not in report:
                _download_adapter(task.id, folder / ADAPTER_FOLDER)
        return report

    def _spawn(self, task: ActiveTask, state: FinetuneState, folder: Path) -> str:
        task.tell("Sending the job to Modal")
        modal_app.app.deploy()
        with modal_app.volume.batch_upload(force=True) as upload:
            for name in (JOB_FILE, DATA_FILE):
                upload.put_file(folder / name, f"/{task.id}/{name}")
        function = modal.Function.from_name(modal_app.NAME, modal_app.FUNCTION).with_options(
            gpu=self._backend.gpu,
            timeout=self._backend.timeout,
            secrets=[modal.Secret.from_name(name) for name in self._backend.secrets],
        )
        task.sleep(0)
        return str(function.spawn(task.id, _claim(task.id, state)).object_id)


def clear_away(task_id: str, state: FinetuneState) -> None:
    """End the job if it still runs, and delete its data and checkpoints."""
    with _explained():
        # A call that has yet to start then finds the claim taken.
        modal_app.notes.put(_claim(task_id, state), "", skip_if_exists=True)
        owner = modal_app.notes.get(_claim(task_id, state))
        for call_id in {state.call_id, owner} - {None, ""}:
            with suppress(errors.NotFoundError):
                modal.FunctionCall.from_id(call_id).cancel(terminate_containers=True)
        with suppress(FileNotFoundError, errors.NotFoundError):
            modal_app.volume.remove_file(f"/{task_id}", recursive=True)


def _claim(task_id: str, state: FinetuneState) -> str:
    return f"{task_id} call {state.ended_calls}"


def _call_of(task_id: str, state: FinetuneState) -> str | None:
    """A crash between spawning and saving leaves a call that only its claim tells of."""
    return state.call_id or modal_app.notes.get(_claim(task_id, state))


def _follow(
    task: ActiveTask, state: FinetuneState, call_id: str, on_step: Callable[[Data], None]
) -> Data:
    task.tell("Waiting for Modal")
    faults = 0
    while True:
        try:
            if progress := modal_app.notes.get(f"{task.id} progress"):
                on_step(progress)
            if (report := _report_of(task, state, call_id)) is not None:
                return report
            faults = 0
        except _PASSING_FAULTS:
            if (faults := faults + 1) >= _MOST_FAULTS_IN_A_ROW:
                raise
        task.sleep(POLL_SECONDS)


def _report_of(task: ActiveTask, state: FinetuneState, call_id: str) -> Data | None:
    """None while it runs."""
    try:
        report: Data = modal.FunctionCall.from_id(call_id).get(timeout=0)
    except TimeoutError:
        return None
    except Exception as error:
        if isinstance(error, errors.Error) and not isinstance(error, _ENDINGS):
            raise
        # Whatever the trainer raised is raised here too. Lest it was a fault of the connection
        # after all, the call is ended before another may be made.
        with suppress(errors.NotFoundError):
            modal.FunctionCall.from_id(call_id).cancel(terminate_containers=True)
        task.save(state.model_copy(update={"call_id": None, "ended_calls": state.ended_calls + 1}))
        raise Pause(
            "stopped",
            f"The job on Modal ended with {_said(error)} A new one takes up its last checkpoint.",
        ) from error
    return report


def _download_adapter(task_id: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name in ADAPTER_FILES:
        with (folder / name).open("wb") as file:
            file.writelines(modal_app.volume.read_file(f"/{task_id}/{ADAPTER_FOLDER}/{name}"))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except errors.Error as error:
        raise RunStoppedError(f"A call to Modal failed with {_said(error)}") from error


def _said(error: Exception) -> str:
    return f"{type(error).__name__}: {masked(str(error))[:400]}".rstrip(": .") + "."
