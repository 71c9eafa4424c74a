"""What carries out each kind of task, and setting one going. None of this needs DBOS."""

from collections.abc import Callable
from pkgutil import resolve_name

from calibrant.errors import StoreError
from calibrant.features.runs.launch import notice_if_no_worker
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import find_task
from calibrant.features.workspaces.caller import Caller
from calibrant.store.liveness import new_holder
from calibrant.store.tasks import StoredTask

# By name, so that a process loads only the kinds that it meets.
KINDS = {
    "audit": "calibrant.features.tuning.audit:carry_out",
    "autofix": "calibrant.features.autofix.loop:carry_out",
    "autorag": "calibrant.features.autorag.search:carry_out",
    "finetune": "calibrant.features.finetune.training:carry_out",
    "gate": "calibrant.features.finetune.gating:carry_out",
    "rubric": "calibrant.features.calibration.improving.attempt:carry_out",
}
_AFTER_CANCELLING = {
    "finetune": "calibrant.features.finetune.training:after_cancelling",
    "gate": "calibrant.features.finetune.gating:after_cancelling",
}


def work_for(kind: str) -> Callable[[ActiveTask], None]:
    """Loaded as part of the work, so that a failure to load it pauses the task."""
    return lambda task: resolve_name(KINDS[kind])(task)


def after_cancelling(caller: Caller, stored: StoredTask) -> None:
    """End what a task set going outside its own process, whether or not anyone still holds it."""
    if stored.task.kind in _AFTER_CANCELLING:
        resolve_name(_AFTER_CANCELLING[stored.task.kind])(caller, stored)


def set_going(caller: Caller, stored: StoredTask, *, background: bool = False) -> StoredTask:
    """Start or resume a task: here and now, or for a remote caller in a worker."""
    workspace, task = caller.workspace, stored.task
    if background or caller.is_remote:
        workspace.tasks.begin_attempt(task.id, None)
        notice_if_no_worker(caller)
    else:
        holder = new_holder()
        workspace.tasks.begin_attempt(task.id, holder)
        # It keeps the trust of whoever asked for it, whoever resumes it.
        owner = Caller(workspace, caller.listener, caller.folder, task.created_by, stored.is_remote)
        try:
            ActiveTask(owner, stored, holder).carry_out(work_for(task.kind))
        except StoreError:
            caller.listener.notice(f"`calibrant tasks resume {task.id}` goes on from here.")
            raise
    return find_task(workspace, task.id)
