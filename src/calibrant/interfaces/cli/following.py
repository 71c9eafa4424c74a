"""What every command that starts a task does next: wait for it, and exit as it ended."""

import time
from typing import TYPE_CHECKING

import typer

from calibrant.interfaces.cli.invocation import ExitCode

if TYPE_CHECKING:
    from calibrant.domain.task import Task
    from calibrant.features.workspaces.caller import Caller

_POLL_SECONDS = 0.5


def follow(caller: "Caller", task_id: str) -> "Task":
    """Wait while a worker has the task, as one does under --server."""
    from calibrant.domain.run import UNDER_WAY
    from calibrant.errors import CalibrantError
    from calibrant.operations.tasks import get_task

    activity = None
    try:
        while (task := get_task(caller, task=task_id)).status in UNDER_WAY:
            if task.activity and task.activity != activity:
                caller.listener.step(activity := task.activity)
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        raise CalibrantError(
            f"Interrupted. The work goes on; `calibrant tasks cancel {task_id}` stops it."
        ) from None
    return task


def exit_unless_done(task: "Task") -> None:
    """Say why it stopped early and how to go on. Waiting for a person's review is no such stop."""
    from calibrant.domain.run import UNDER_WAY
    from calibrant.interfaces.cli.output import tell

    if task.status in (*UNDER_WAY, "completed") or task.pause_cause == "review":
        return
    can_go_on = task.status == "interrupted" or task.pause_cause == "stopped"
    advice = f"`calibrant tasks resume {task.id}` goes on." if can_go_on else None
    tell(" ".join(filter(None, [f"{task.id} is {task.status}.", task.stop_reason, advice])))
    raise typer.Exit(ExitCode.STOPPED_EARLY)
