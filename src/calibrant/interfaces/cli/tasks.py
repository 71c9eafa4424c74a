"""Commands about tasks of any kind, and what the commands that start one share."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from calibrant.interfaces.cli.invocation import Common, ExitCode, add_commands, new_app
from calibrant.interfaces.cli.options import AddFundsOption, AtMostOption, BackgroundOption, given

if TYPE_CHECKING:
    from calibrant.domain.task import Task
    from calibrant.features.workspaces.caller import Caller

TaskArgument = Annotated[str, Argument(metavar="TASK", help="Its id, or `last`.")]
ShowOption = Annotated[
    str | None, Option(metavar="TASK", help="Only show an earlier one: its id, or `last`.")
]

_POLL_SECONDS = 0.5
SHOWN_BY = {
    "audit": "audit --show",
    "autofix": "loops show",
    "autorag": "searches show",
    "finetune": "finetunes show",
    "gate": "finetunes show",
    "rubric": "improve-judge --show",
}


def follow(caller: "Caller", task_id: str) -> "Task":
    """Wait while a worker has the task, as one does under --server."""
    from calibrant.domain.task import UNDER_WAY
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
    from calibrant.interfaces.cli.output import tell

    if task.status in ("queued", "running", "completed") or task.pause_cause == "review":
        return
    can_go_on = task.status == "interrupted" or task.pause_cause == "stopped"
    advice = f"`calibrant tasks resume {task.id}` goes on." if can_go_on else None
    tell(" ".join(filter(None, [f"{task.id} is {task.status}.", task.stop_reason, advice])))
    raise typer.Exit(ExitCode.STOPPED_EARLY)


def list_(
    *,
    kind: Annotated[
        str | None, Option("--kind", metavar="KIND", help="Only this kind, such as autofix.")
    ] = None,
    limit: AtMostOption = 20,
    common: Common,
) -> None:
    """List tasks, newest first."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations import tasks

    with common.caller() as caller:
        listed = tasks.list_tasks(caller, **given(kind=kind, limit=limit))
    if common.json:
        print_json(listed)
    elif listed.tasks:
        _show(*listed.tasks)
    else:
        say("None yet. `calibrant autofix`, `autorag` and other long work each start a task.")


def list_kind(kind: str) -> Callable[..., None]:
    """The `list` command of a group whose records are tasks of one kind."""

    def list_of_kind(*, limit: AtMostOption = 20, common: Common) -> None:
        """List them, newest first."""
        list_(kind=kind, limit=limit, common=common)

    return list_of_kind


def show(*, task: TaskArgument = "last", common: Common) -> None:
    """Show a task's status and cost."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations.tasks import get_task

    with common.caller() as caller:
        found = get_task(caller, task=task)
    print_json(found) if common.json else _show(found)


def resume(
    *,
    task: TaskArgument = "last",
    add_funds: AddFundsOption = None,
    background: BackgroundOption = False,
    common: Common,
) -> None:
    """Go on with a paused or interrupted task."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations.tasks import resume_task

    with common.caller(runs_users_code=True) as caller:
        fields = given(task=task, add_funds_usd=add_funds, background=background)
        resumed = resume_task(caller, **fields)
        if not background:
            resumed = follow(caller, resumed.id)
    if resumed.kind in ("finetune", "gate"):  # Its verdict decides the exit code.
        from calibrant.interfaces.cli.finetunes import conclude

        conclude(resumed.id, common)
        return
    print_json(resumed) if common.json else _show(resumed)
    exit_unless_done(resumed)


def cancel(task: TaskArgument, common: Common) -> None:
    """End a task, and release what is left of its escrow."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations.tasks import cancel_task

    with common.caller() as caller:
        cancelled = follow(caller, cancel_task(caller, task=task).id)
    print_json(cancelled) if common.json else _show(cancelled)


def _show(*tasks: "Task") -> None:
    from calibrant.features.reports.formats.wording import cost
    from calibrant.interfaces.cli.layout import TableRow, moment, show_table
    from calibrant.interfaces.cli.output import say

    rows: list[TableRow] = [
        [
            task.id,
            task.status,
            cost(task.cost_usd),
            moment(task.created_at),
            task.activity or task.stop_reason or "",
        ]
        for task in tasks
    ]
    show_table([["Task", "Status", "Cost", "Started", ""], *rows])
    if command := SHOWN_BY.get(tasks[0].kind):  # A newer server may know more kinds.
        say(f"`calibrant {command} {tasks[0].id}` shows what it found.")


app = new_app("List, resume and cancel tuning loops and fine-tunes.")
add_commands(app, list_, show, resume, cancel)
