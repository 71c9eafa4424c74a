"""Starting a candidate for the occasion, from the operator's template."""

import shutil
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from calibrant.domain.finetune_settings import (
    PLACEHOLDER,
    BuiltinLauncher,
    ContainerLauncher,
    Launcher,
    ProcessLauncher,
)
from calibrant.domain.model import ModelSpec, Price
from calibrant.errors import InputError, RunStoppedError
from calibrant.features.finetune.children import (
    Child,
    end_strays,
    kept_running,
    own_program,
    require_extra,
    work_folder,
)
from calibrant.features.finetune.configured import Weights
from calibrant.features.tasks.active import ActiveTask, Pause

SERVED_NAME = "candidate"

_HOST = "127.0.0.1"
_POLL_SECONDS = 0.1
_MOUNTS = "/candidate"
_LOG = "candidate.log"


def check_launcher(name: str, launcher: Launcher, folder: Path, *, has_adapter: bool) -> None:
    if isinstance(launcher, BuiltinLauncher):
        require_extra("train", "Serving a model")
        return
    is_process = isinstance(launcher, ProcessLauncher)
    words = launcher.command if isinstance(launcher, ProcessLauncher) else launcher.arguments
    used = set(PLACEHOLDER.findall(" ".join(words)))
    problem = None
    if has_adapter and "adapter" not in used:
        problem = "has no {adapter}, so it would serve the model without its training"
    elif not has_adapter and ("adapter" in used or "base" not in used):
        problem = "must have {base} and no {adapter}, since these weights are a whole model"
    program = launcher.engine if isinstance(launcher, ContainerLauncher) else words[0]
    if not (problem or shutil.which(program) or shutil.which(folder / program)):
        problem = f"needs the {'program' if is_process else 'engine'} {program}, which is not found"
    if problem:
        raise InputError(f"The launcher {name!r} in calibrant.toml {problem}.", field="launcher")


def model_at(launcher: Launcher, port: int) -> ModelSpec:
    path = "/v1" if isinstance(launcher, BuiltinLauncher) else launcher.api_path
    return ModelSpec(
        model=SERVED_NAME,
        base_url=f"http://{_HOST}:{port}{path}",
        price=Price(input=0, output=0),
        max_output_tokens=launcher.max_output_tokens,
        timeout=launcher.timeout,
        temperature=0,
    )


@contextmanager
def launched(task: ActiveTask, launcher: Launcher, weights: Weights) -> Iterator[ModelSpec]:
    """Healthy on entry, and gone on exit or when this process dies."""
    with socket.create_server((_HOST, 0)) as probe:
        port = probe.getsockname()[1]
    threads = None
    if isinstance(launcher, BuiltinLauncher):
        command, threads = builtin_command(weights, port), launcher.threads
    elif isinstance(launcher, ProcessLauncher):
        command = _filled(launcher.command, weights, port)
    else:
        command = _container_command(launcher, weights, port, _container_name(task.id))
    log, removal = work_folder(task.id) / _LOG, _removal(launcher, task.id)
    task.tell("Starting the candidate")
    with kept_running(
        command, log, folder=task.caller.folder, removal=removal, threads=threads
    ) as child:
        _wait_until_healthy(task, launcher, child, port)
        yield model_at(launcher, port)


def tear_down(task_id: str, launcher: Launcher | None, folder: Path) -> None:
    """From outside the task."""
    end_strays(work_folder(task_id) / _LOG, folder=folder, removal=_removal(launcher, task_id))


def _container_name(task_id: str) -> str:
    return f"calibrant-{task_id}"


def _removal(launcher: Launcher | None, task_id: str) -> list[str] | None:
    if not isinstance(launcher, ContainerLauncher):
        return None
    return [launcher.engine, "rm", "--force", _container_name(task_id)]


def serve_adapter(task_id: str, weights: Weights, port: int, say: Callable[[str], None]) -> None:
    """With the built-in launcher, until Ctrl-C. Raises `RunStoppedError` if the server ends."""
    log = work_folder(task_id) / f"serving-{port}.log"
    say(f"Loading the model, to serve it at http://{_HOST}:{port}/v1. Its log is {log}")
    with kept_running(builtin_command(weights, port), log, folder=Path.cwd()) as child:
        while not child.has_ended:
            time.sleep(_POLL_SECONDS)
        raise RunStoppedError(f"The server {child.how_it_ended()}. {child.last_words()}")


def builtin_command(weights: Weights, port: int) -> list[str]:
    return own_program("server", port, SERVED_NAME, *filter(None, [weights.base, weights.adapter]))


def _filled(words: list[str], weights: Weights, port: int) -> list[str]:
    values = {"port": port, "name": SERVED_NAME, **dict(weights)}
    return [PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in words]


def _container_command(
    launcher: ContainerLauncher, weights: Weights, port: int, container: str
) -> list[str]:
    folders = {part: path for part, path in weights if path and Path(path).is_absolute()}
    inside = weights.model_copy(update={part: f"{_MOUNTS}/{part}" for part in folders})
    return [
        *(launcher.engine, "run", "--rm", "--name", container),
        *("--publish", f"{_HOST}:{port}:{launcher.port}"),
        *(f"--volume={path}:{_MOUNTS}/{part}:ro" for part, path in folders.items()),
        *launcher.options,
        launcher.image,
        *_filled(launcher.arguments, inside, launcher.port),
    ]


def _wait_until_healthy(task: ActiveTask, launcher: Launcher, child: Child, port: int) -> None:
    path = "/health" if isinstance(launcher, BuiltinLauncher) else launcher.health_path
    deadline = time.monotonic() + launcher.start_timeout
    while not _is_healthy(port, path):
        if child.has_ended:
            ending = f"The candidate {child.how_it_ended()} before it was healthy."
            raise Pause("stopped", f"{ending} {child.last_words()}")
        if time.monotonic() > deadline:
            raise Pause(
                "stopped",
                f"The candidate did not answer GET {path} within its launcher's `start_timeout` "
                f"of {launcher.start_timeout:g} s. {child.last_words()}",
            )
        task.sleep(_POLL_SECONDS)


def _is_healthy(port: int, path: str) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(_HOST, port, timeout=2)) as probe:
        probe.request("GET", path)
        with probe.getresponse() as reply:
            return 200 <= reply.status < 300
    return False
