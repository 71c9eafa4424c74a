"""Operations on tasks of any kind. Each kind has its own for starting one and reading its work."""

from pydantic import Field

from calibrant.domain.record import Record
from calibrant.domain.task import Task
from calibrant.features.suites.loading import find_suite
from calibrant.features.tasks import managing
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import after_cancelling, set_going
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest


class TaskRequest(Record):
    task: str
    """An id, or `last`."""


class ListTasks(PageRequest):
    kind: str | None = None
    suite: str | None = None


class ResumeTask(TaskRequest):
    add_funds_usd: float | None = Field(None, gt=0, le=1e6)
    """Added to its escrow."""
    background: bool = False


class TaskList(Page):
    tasks: list[Task]


@operation("GET tasks", "read")
def list_tasks(caller: Caller, request: ListTasks) -> TaskList:
    """List tuning loops, searches, fine-tunes and other long work, newest first."""
    workspace = caller.workspace
    found = workspace.tasks.listed(
        request.limit + 1,
        kinds=[request.kind] if request.kind else [],
        suite_id=find_suite(workspace, request.suite).id if request.suite else None,
        skip=request.start,
    )
    page, next_start = request.take(found)
    return TaskList(tasks=page, next_start=next_start)


@operation("GET tasks/{task}", "read")
def get_task(caller: Caller, request: TaskRequest) -> Task:
    """Read a task's status, activity and escrow."""
    return managing.find_task(caller.workspace, request.task).task


@operation("POST tasks/{task}/resume", "spend")
def resume_task(caller: Caller, request: ResumeTask) -> Task:
    """Go on with a paused or interrupted task, with more money if it ran out."""
    stored = managing.find_task(caller.workspace, request.task)
    if request.add_funds_usd:
        managing.add_funds(caller.workspace, stored, request.add_funds_usd)
    return set_going(caller, stored, background=request.background).task


@operation("POST tasks/{task}/cancel", "write")
def cancel_task(caller: Caller, request: TaskRequest) -> Task:
    """End a task. What it finished is kept, and what is left of its escrow is released."""
    workspace = caller.workspace
    stored = managing.cancel_task(workspace, managing.find_task(workspace, request.task))
    after_cancelling(caller, stored)
    return stored.task
