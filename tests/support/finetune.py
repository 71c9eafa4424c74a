"""Fine-tuning without PyTorch: a trainer that only writes files, and a candidate that is quick."""

import fcntl
import json
import sys
from pathlib import Path

from sqlalchemy import select

from calibrant.features.finetune.programs import trainer
from calibrant.features.workspaces.opening import open_workspace
from calibrant.store.tables import deliveries

CANDIDATE = [sys.executable, "-S", str(Path(__file__).with_name("candidate.py"))]
SETTINGS = f"""
[finetune.base_models]
tiny = "example/tiny"
[finetune.launchers.lora]
type = "process"
command = {json.dumps([*CANDIDATE, "{port}", "{adapter}"])}
[finetune.launchers.whole]
type = "process"
command = {json.dumps([*CANDIDATE, "{port}", "{base}"])}
"""
REPORT = {
    "step_count": 4,
    "example_count": 8,
    "too_long_count": 0,
    "unwritable_count": 0,
    "first_loss": 2.0,
    "last_loss": 0.1,
    "resumed_from_step": None,
    "device": "cpu",
}


def pretend_to_train(folder, on_step, on_checkpoint=lambda: None):
    """In place of `trainer.train`."""
    on_step({"step": 1, "step_count": 4})
    (folder / trainer.ADAPTER_FOLDER).mkdir(exist_ok=True)
    settings, weights = (folder / trainer.ADAPTER_FOLDER / name for name in trainer.ADAPTER_FILES)
    base = json.loads((folder / trainer.JOB_FILE).read_text())["base_model"]
    settings.write_text(json.dumps({"base_model_name_or_path": base}))
    weights.write_bytes((folder / trainer.DATA_FILE).read_bytes())
    return REPORT


def without_pytorch(monkeypatch):
    backends = "calibrant.features.finetune.backends"
    monkeypatch.setattr(f"{backends}.require_extra", lambda *_: None)
    monkeypatch.setattr(
        f"{backends}.LocalTrainer.train",
        lambda _, task, folder, on_step: pretend_to_train(folder, on_step),
    )


def configure(team):
    path = team.folder / "calibrant.toml"
    if SETTINGS not in path.read_text():
        path.write_text(path.read_text() + SETTINGS)


def lines_of(path):
    path = Path(path)
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def is_running(pid):
    """By the candidate's lock, since an orphan's id stays in use until it is reaped."""
    with Path(f"{pid}.alive").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def events(kind):
    with open_workspace() as workspace, workspace.database.read() as connection:
        bodies = connection.scalars(select(deliveries.c.body).filter_by(type=kind))
        return [json.loads(body)["data"] for body in bodies]
