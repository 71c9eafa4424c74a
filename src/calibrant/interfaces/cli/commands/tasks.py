"""Commands about tasks of any kind."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from calibrant.interfaces.cli.following import exit_unless_done, follow
from calibrant.interfaces.cli.invocation import Common, add_commands, new_app
from calibrant.interfaces.cli.options import AddFundsOption, AtMostOption, BackgroundOption, given

if TYPE_CHECKING:
    from calibrant.domain.task import Task

TaskArgument = Annotated[str, Argument(metavar="TASK", help="Its id, or `last`.")]
ShowOption = Annotated[
    str | None, Option(metavar="TASK", help="Only show an earlier one: its id, or `last`.")
]

SHOWN_BY = {
    "audit": "audit --show",
    "autofix": "loops show",
    "autorag": "searches show",
    "finetune": "finetunes show",
    "gate": "finetunes show",
    "rubric": "improve-judge --show",
}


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
        from calibrant.interfaces.cli.commands.finetunes import conclude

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
