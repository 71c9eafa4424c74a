"""Making, finding, funding and cancelling tasks, from outside them."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from calibrant.domain.record import Record
from calibrant.domain.webhook import EventType
from calibrant.errors import InputError, NotFoundError
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.webhooks import event_of
from calibrant.store.budget import micro_dollars, micro_dollars_within
from calibrant.store.tasks import StoredTask
from calibrant.store.webhooks import Event
from calibrant.store.workspaces import Workspace

State = TypeVar("State", bound=Record)

LAST = "last"
_EVENTS: dict[str, EventType] = {
    "paused": "task.paused",
    "completed": "task.completed",
    "cancelled": "task.cancelled",
    "failed": "task.failed",
}
_ANNOUNCED = {"kind", "suite_id", "status", "pause_cause", "cost_usd"}


def create_task(
    caller: Caller,
    kind: str,
    request: Record,
    *,
    worst_case_usd: float | None,
    max_cost_usd: float | None = None,
    suite_id: str | None = None,
) -> StoredTask:
    """Freeze the lesser of the worst case and the cap. The worst case is None if it is unpriced."""
    if worst_case_usd is None and max_cost_usd is not None:
        raise InputError(
            "A price is unknown, so a cap cannot be kept. Give each model a `price`, "
            "0 for a local one.",
            field="price",
        )
    escrow = None if worst_case_usd is None else micro_dollars(worst_case_usd)
    if escrow is not None and max_cost_usd is not None:
        escrow = min(escrow, micro_dollars_within(max_cost_usd))
    return caller.workspace.tasks.create(
        kind,
        request.model_dump_json(exclude_unset=True),
        suite_id=suite_id,
        user=caller.user,
        is_remote=caller.is_remote,
        escrow=escrow,
    )


def find_task(workspace: Workspace, reference: str, *kinds: str) -> StoredTask:
    """By its id, or `last`. With `kinds`, one of another kind is not found."""
    if reference == LAST:
        stored = next(iter(workspace.tasks.latest(1, kinds=kinds)), None)
    else:
        stored = workspace.tasks.get(reference)
    if stored is None or (kinds and stored.task.kind not in kinds):
        what = " ".join([" or ".join(kinds), "task"]).strip()
        raise NotFoundError(
            f"There is no {what} {reference!r}. `calibrant tasks` lists them.", field="task"
        )
    return stored


def state_of(stored: StoredTask, kind: type[State]) -> State:
    """Until something is saved, it is the record's defaults."""
    return kind.model_validate_json(stored.state or "{}")


def amend_state(
    workspace: Workspace, stored: StoredTask, kind: type[State], change: Callable[[State], State]
) -> None:
    """Of a paused or interrupted task, such as with a person's decision."""

    def changed(state: str | None) -> str:
        return change(kind.model_validate_json(state or "{}")).model_dump_json()

    workspace.tasks.amend(stored.task.id, changed)


def add_funds(workspace: Workspace, stored: StoredTask, usd: float) -> None:
    if stored.budget_id is None:
        raise InputError(
            f"{stored.task.id} has no escrow, since a price is unknown. Resume it without funds.",
            field="addFundsUSD",
        )
    workspace.tasks.add_funds(stored.task.id, micro_dollars_within(usd))


def cancel_task(workspace: Workspace, stored: StoredTask) -> StoredTask:
    workspace.tasks.cancel(stored.task.id, partial(news_of, workspace))
    return find_task(workspace, stored.task.id)


def news_of(workspace: Workspace, stored: StoredTask) -> Event | None:
    """That it has paused or ended. `stop_reason` stays here: it may quote a test."""
    task = stored.task
    if task.status not in _EVENTS:
        return None
    data = {"taskId": task.id, **task.model_dump(include=_ANNOUNCED)}
    occasion = [task.id, stored.attempt]
    return event_of(workspace, _EVENTS[task.status], data, occasion, datetime.now(UTC))
