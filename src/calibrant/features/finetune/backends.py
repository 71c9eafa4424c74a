"""Where a training job runs."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from calibrant.domain.finetune_settings import Backend, LocalBackend
from calibrant.features.finetune.children import kept_running, own_program, require_extra
from calibrant.features.finetune.programs.trainer import PROGRESS_FILE, REPORT_FILE, Data
from calibrant.features.tasks.active import ActiveTask, Pause

TRAINING_LOG = "training.log"

_POLL_SECONDS = 0.2


class Trainer(Protocol):
    def check(self, base_model: str) -> None:
        """Raise what can be known before a job is created."""

    def train(self, task: ActiveTask, folder: Path, on_step: Callable[[Data], None]) -> Data:
        """Start or rejoin the task's one job, and give its report when it has ended.

        `folder` holds the job and its data, and gets the adapter.
        """


def trainer_for(backend: Backend) -> Trainer:
    if isinstance(backend, LocalBackend):
        return LocalTrainer(backend)
    require_extra("modal", "Training on Modal")
    from calibrant.features.finetune.on_modal import ModalTrainer

    return ModalTrainer(backend)


class LocalTrainer:
    def __init__(self, backend: LocalBackend) -> None:
        self._backend = backend

    def check(self, base_model: str) -> None:
        require_extra("train", "Training on this machine")

    def train(self, task: ActiveTask, folder: Path, on_step: Callable[[Data], None]) -> Data:
        command, log = own_program("trainer", folder), folder.parent / TRAINING_LOG
        progress = folder / PROGRESS_FILE
        progress.unlink(missing_ok=True)
        with kept_running(command, log, folder=folder, threads=self._backend.threads) as child:
            while not child.has_ended:
                task.sleep(_POLL_SECONDS)
                with suppress(FileNotFoundError):
                    on_step(json.loads(progress.read_bytes()))
            if not (folder / REPORT_FILE).exists():
                raise Pause("stopped", f"Training {child.how_it_ended()}. {child.last_words()}")
        report: Data = json.loads((folder / REPORT_FILE).read_bytes())
        return report
