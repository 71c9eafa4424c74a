"""A queued task's workflow. It is one step: the task's own state says where to go on from."""

from functools import partial

from dbos import DBOS, SetWorkflowID

from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import find_task, news_of
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.station import Station, station
from calibrant.jobs.task_kinds import work_for
from calibrant.store.liveness import new_holder
from calibrant.store.tasks import TaskTicket
from calibrant.store.workspaces import workspace_by_id

TASK_QUEUE = "tasks"
TASKS_AT_ONCE = 4
"""In each worker."""


def dispatch_task(ticket: TaskTicket) -> None:
    """Any number of workers may do so: the workflow's id makes it happen once."""
    with SetWorkflowID(f"{ticket.task_id}.{ticket.attempt}"):
        DBOS.enqueue_workflow(TASK_QUEUE, carry_out_task, ticket)
    DBOS.wake_queue(TASK_QUEUE)


@DBOS.workflow(name="carry_out_task", max_recovery_attempts=None)
def carry_out_task(ticket: TaskTicket) -> None:
    _work(TaskTicket(*ticket))  # It travels as a JSON list.


@DBOS.step(name="work")
def _work(ticket: TaskTicket) -> None:
    here = station()
    with here.at_work():
        here.patiently(lambda: _take_up(here, ticket))
    here.hand_on_if_closing()


def _take_up(here: Station, ticket: TaskTicket) -> None:
    workspace, holder = workspace_by_id(here.database, ticket.workspace_id), new_holder()
    if workspace.tasks.hold(ticket.task_id, ticket.attempt, holder, partial(news_of, workspace)):
        stored = find_task(workspace, ticket.task_id)
        task = stored.task
        caller = Caller(
            workspace, folder=here.folder, user=task.created_by, is_remote=stored.is_remote
        )
        ActiveTask(caller, stored, holder, here.closing).carry_out(work_for(task.kind))
