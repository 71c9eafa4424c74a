"""Child processes that cannot outlive this one, and of which a task has one at a time."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from calibrant.domain.secrets import names_a_secret
from calibrant.errors import InputError
from calibrant.net.secrets import Redactor
from calibrant.settings import Settings

_PROGRAMS = Path(__file__).with_name("programs")
_EXTRAS = {"train": ("trl", "peft"), "modal": ("modal",)}
_LOG_END_BYTES = 4096
_LONGEST_QUOTE = 400


def require_extra(extra: str, purpose: str) -> None:
    if not all(map(find_spec, _EXTRAS[extra])):
        raise InputError(
            f"{purpose} needs the `{extra}` extra. "
            f'In a clone of Calibrant, run `pip install ".[{extra}]"`; '
            f"elsewhere, `pip install {' '.join(_EXTRAS[extra])}`."
        )


def work_folder(task_id: str) -> Path:
    """On this machine. It holds a task's logs, and its checkpoints for as long as it needs them."""
    folder = Settings.from_environment().home.expanduser().absolute() / "finetunes" / task_id
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def own_program(name: str, *arguments: object) -> list[str]:
    return [sys.executable, "-P", str(_PROGRAMS / f"{name}.py"), *map(str, arguments)]


class Child:
    def __init__(self, keeper: "subprocess.Popen[bytes]", log: Path) -> None:
        self._keeper = keeper
        self._log = log

    @property
    def has_ended(self) -> bool:
        return self._keeper.poll() is not None

    def how_it_ended(self) -> str:
        assert self._keeper.stdout
        code = int(self._keeper.stdout.readline() or -signal.SIGKILL)
        return f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"

    def last_words(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(self._log.stat().st_size - _LOG_END_BYTES, 0))
            text = log.read().decode(errors="replace")
        secrets = (value for name, value in os.environ.items() if names_a_secret(name))
        lines = Redactor(secrets).message(text).strip().splitlines()
        said = f"It last said: {' '.join(lines[-2:])[-_LONGEST_QUOTE:].strip()} " if lines else ""
        return f"{said}(see {self._log})."


@contextmanager
def kept_running(
    command: Sequence[str],
    log: Path,
    *,
    folder: Path,
    removal: Sequence[str] | None = None,
    threads: int | None = None,
) -> Iterator[Child]:
    """It replaces any process that still writes to the same log."""
    if os.name != "posix":
        raise InputError("Training and launching a model here need Linux, macOS or WSL.")
    environment = {k: v for k, v in os.environ.items() if not k.startswith("CALIBRANT_")}
    with (
        log.open("wb") as output,
        subprocess.Popen(
            _keeper(log, command, removal),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            cwd=folder,
            env=environment | ({"OMP_NUM_THREADS": str(threads)} if threads else {}),
            start_new_session=True,
        ) as keeper,
    ):
        try:
            yield Child(keeper, log)
        finally:
            assert keeper.stdin
            keeper.stdin.close()
            keeper.wait()
            with suppress(ProcessLookupError, PermissionError):  # In case the keeper was killed.
                os.killpg(keeper.pid, signal.SIGKILL)


def end_strays(log: Path, *, folder: Path, removal: Sequence[str] | None = None) -> None:
    """End any process that still writes to this log, such as one whose keeper was killed too."""
    if _lock_of(log).exists():
        subprocess.run(
            _keeper(log, ["true"], removal),
            input=b"",
            capture_output=True,
            cwd=folder,
            start_new_session=True,
        )


def _keeper(log: Path, command: Sequence[str], removal: Sequence[str] | None) -> list[str]:
    order = json.dumps({"command": command, "removal": removal})
    return own_program("keeper", _lock_of(log), order)


def _lock_of(log: Path) -> Path:
    return log.with_suffix(".lock")
