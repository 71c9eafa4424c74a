"""A queued run, built in a worker from its stored plan and the worker's own configuration."""

from collections.abc import Callable
from pathlib import Path

from calibrant.domain.progress import Listener
from calibrant.features.runs.job import InProcess
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.features.runs.resuming import require_same_grading, with_current_project
from calibrant.features.workspaces.caller import LOCAL_USER, Caller
from calibrant.net.limiter import Limiter
from calibrant.store.budget import Budget
from calibrant.store.database import Database
from calibrant.store.queue import Ticket
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import workspace_by_id

Supplies = Callable[[Caller, StoredRun], InProcess]


class _Unheard(Listener):
    """Whoever queued the run has had its notices."""

    def show(self, message: str) -> None:
        pass


def run_of(database: Database, folder: Path, ticket: Ticket) -> tuple[Caller, StoredRun] | None:
    """None if the ticket is void."""
    workspace = workspace_by_id(database, ticket.workspace_id)
    stored = workspace.runs.get(ticket.run_id)
    if stored is None or stored.attempt != ticket.attempt or stored.run.finished_at:
        return None
    return Caller(workspace, _Unheard(), folder, user=stored.queued_by or LOCAL_USER), stored


def options_of(stored: StoredRun) -> CallOptions:
    return CallOptions.model_validate_json(stored.options or "{}")


class Assignment:
    """Built once in each worker, and shared by all the run's chunks there."""

    def __init__(
        self,
        caller: Caller,
        stored: StoredRun,
        in_process: InProcess,
        holder: str,
        limiter: Limiter,
    ) -> None:
        self.caller = caller
        self.stored = stored
        self.options = options_of(stored)
        self.launch = Launch(caller, self.options, serving=stored, limiter=limiter)
        plan = with_current_project(caller, stored)
        self.job = self.launch.build(stored.run.system, plan, stored.run.threshold, in_process)
        require_same_grading(self.job, stored)
        self.launch.check([self.job])
        self.budget = None
        if stored.budget_id:
            self.budget = Budget(caller.workspace.database, stored.budget_id, holder)
        self.job.ledger.budget = self.budget

    async def close(self) -> None:
        await self.launch.close()
