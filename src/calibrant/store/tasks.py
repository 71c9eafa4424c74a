"""Tasks. One process at a time holds a task, and a write by any other is refused."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, insert, select, update

from calibrant.domain.record import new_id
from calibrant.domain.run import UNDER_WAY
from calibrant.domain.task import ENDED, PauseCause, Task, TaskStatus
from calibrant.errors import ConflictError, LeaseLostError
from calibrant.store.budget import MICRO_DOLLARS
from calibrant.store.database import Database
from calibrant.store.escrow import ESCROW_COLUMNS, escrow_of, freeze, lock_budget, release_if_unused
from calibrant.store.liveness import KILLS_ITS_WORKERS, MOST_CRASHES, is_alive
from calibrant.store.tables import budgets, holds, tasks
from calibrant.store.webhooks import Event, Webhooks


class TaskTicket(NamedTuple):
    """One queueing of one task. It is void once that task has stopped or been taken up again."""

    workspace_id: str
    task_id: str
    attempt: int


@dataclass(frozen=True)
class StoredTask:
    task: Task
    request: str
    state: str | None
    budget_id: str | None
    is_remote: bool
    attempt: int


News = Callable[[StoredTask], Event | None]
"""What webhooks are to be told of a task that has just stopped."""


class Tasks:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id

    def create(
        self,
        kind: str,
        request: str,
        *,
        suite_id: str | None,
        user: str,
        is_remote: bool,
        escrow: int | None,
    ) -> StoredTask:
        """`escrow`, in micro-dollars, is frozen and is also the cap. Nobody has the task yet."""
        task_id, budget_id = new_id(kind), None if escrow is None else new_id("budget")
        with self._database.write() as connection:
            if budget_id and escrow is not None:
                owner = {"id": budget_id, "workspace_id": self._workspace_id}
                connection.execute(insert(budgets).values(**owner, cap=escrow, drawn=0))
                freeze(connection, budget_id, escrow)
            connection.execute(
                insert(tasks).values(
                    id=task_id,
                    workspace_id=self._workspace_id,
                    kind=kind,
                    suite_id=suite_id,
                    budget_id=budget_id,
                    request=request,
                    status="interrupted",
                    created_by=user,
                    is_remote=is_remote,
                    attempt=0,
                    is_for_workers=False,
                    is_cancelling=False,
                    created_at=datetime.now(UTC),
                )
            )
        return self._select(tasks.c.id == task_id)[0]

    def get(self, task_id: str) -> StoredTask | None:
        return next(iter(self._select(tasks.c.id == task_id)), None)

    def latest(
        self, limit: int, *, kinds: Sequence[str] = (), suite_id: str | None = None, skip: int = 0
    ) -> list[StoredTask]:
        return self._select(*_among(kinds, suite_id), limit=limit, skip=skip)

    def listed(
        self, limit: int, *, kinds: Sequence[str] = (), suite_id: str | None = None, skip: int = 0
    ) -> list[Task]:
        """The same without their requests and states, which grow with their suites."""
        light = (column for column in tasks.c if column.name not in ("request", "state"))
        columns = [*light, *ESCROW_COLUMNS]
        query: Select[Any] = self._query(*_among(kinds, suite_id)).with_only_columns(*columns)
        with self._database.read() as connection:
            return list(map(_task, connection.execute(query.limit(limit).offset(skip or None))))

    def require_unneeded(self, record_id: str) -> None:
        """Before deleting a suite, or what a task's request may name: a run or a training set."""
        is_named = (tasks.c.suite_id == record_id) | tasks.c.request.contains(
            f'"{record_id}"', autoescape=True
        )
        for stored in self._select(is_named, tasks.c.status.not_in(ENDED), limit=1):
            raise ConflictError(
                f"{stored.task.id} still needs {record_id}. Let it end, or stop it first: "
                f"`calibrant tasks cancel {stored.task.id}`."
            )

    def begin_attempt(self, task_id: str, holder: str | None) -> int:
        """For `holder` to do now, or with none for a worker. It fences out whoever had it."""
        with self._idle(task_id) as (connection, row):
            _settle_holds(connection, row)
            _change(
                connection,
                task_id,
                attempt=row.attempt + 1,
                crash_count=0,
                status="running" if holder else "queued",
                is_for_workers=holder is None,
                holder=holder,
                heartbeat_at=datetime.now(UTC),
                pause_cause=None,
                stop_reason=None,
            )
        return int(row.attempt) + 1

    def amend(self, task_id: str, change: Callable[[str | None], str]) -> None:
        """Change the state of a task that nobody is working on."""
        with self._idle(task_id) as (connection, row):
            _change(connection, task_id, state=change(row.state))

    def add_funds(self, task_id: str, amount: int) -> None:
        with self._idle(task_id) as (connection, row):
            raised = update(budgets).filter_by(id=row.budget_id).values(cap=budgets.c.cap + amount)
            connection.execute(raised)
            freeze(connection, row.budget_id, amount)

    def cancel(self, task_id: str, news: News | None = None) -> None:
        """At once if nobody is working on it; otherwise, when they next look."""
        with self._database.write() as connection:
            row = self._lock(connection, task_id)
            if row.status == "running" and is_alive(row.holder, row.heartbeat_at):
                _change(connection, task_id, is_cancelling=True)
            elif row.status not in ENDED:
                _stop(connection, row, "cancelled", None, None)
                self._announce(connection, task_id, news)

    def hold(self, task_id: str, attempt: int, holder: str, news: News | None = None) -> bool:
        """A worker takes it, from a dead one if need be. False if the attempt is over."""
        with self._database.write() as connection:
            row = self._lock(connection, task_id)
            if row.attempt != attempt or row.status not in UNDER_WAY:
                return False
            _settle_holds(connection, row)
            crash_count = row.crash_count + (row.holder is not None)
            if crash_count >= MOST_CRASHES and not row.is_cancelling:
                _stop(connection, row, "paused", KILLS_ITS_WORKERS, "stopped")
                self._announce(connection, task_id, news)
                return False
            held = {"holder": holder, "heartbeat_at": datetime.now(UTC)}
            _change(connection, task_id, status="running", crash_count=crash_count, **held)
        return True

    def hand_on(self, task_id: str, holder: str) -> None:
        """A worker that is stopping leaves it to the next."""
        with self._held(task_id, holder) as (connection, _):
            _change(connection, task_id, holder=None)

    def beat(self, task_id: str, holder: str, **changes: Any) -> bool:
        """Show that the holder lives, and store these columns. True if it is to be cancelled."""
        with self._held(task_id, holder) as (connection, row):
            if changes.get("state", row.state) != row.state:
                changes["crash_count"] = 0
            _change(connection, task_id, heartbeat_at=datetime.now(UTC), **changes)
        return bool(row.is_cancelling)

    def stop(
        self,
        task_id: str,
        holder: str,
        status: TaskStatus,
        reason: str | None = None,
        cause: PauseCause | None = None,
        *,
        news: News | None = None,
    ) -> None:
        with self._held(task_id, holder) as (connection, row):
            if row.is_cancelling and status not in ENDED:
                status, reason, cause = "cancelled", None, None
            _stop(connection, row, status, reason, cause)
            self._announce(connection, task_id, news)

    def _announce(self, connection: Connection, task_id: str, news: News | None) -> None:
        stopped = _stored(connection.execute(self._query(tasks.c.id == task_id)).one())
        if news and (event := news(stopped)):
            Webhooks(self._database, self._workspace_id).post_within(connection, event)

    @contextmanager
    def _idle(self, task_id: str) -> Iterator[tuple[Connection, Row[Any]]]:
        with self._database.write() as connection:
            row = self._lock(connection, task_id)
            status = _status_of(row)
            if status in ENDED:
                raise ConflictError(f"{task_id} has ended: it is {status}. Start a new one.")
            if status in UNDER_WAY:
                raise ConflictError(
                    f"{task_id} is {status}. Wait for it, or stop it with "
                    f"`calibrant tasks cancel {task_id}`."
                )
            yield connection, row

    @contextmanager
    def _held(self, task_id: str, holder: str) -> Iterator[tuple[Connection, Row[Any]]]:
        with self._database.write() as connection:
            row = self._lock(connection, task_id)
            if row.holder != holder or row.status != "running":
                raise LeaseLostError(f"{task_id} was cancelled, or taken up by another process.")
            yield connection, row

    def _lock(self, connection: Connection, task_id: str) -> Row[Any]:
        query = select(tasks).filter_by(id=task_id, workspace_id=self._workspace_id)
        return connection.execute(query.with_for_update(key_share=True)).one()

    def _select(
        self, *conditions: ColumnElement[bool], limit: int | None = None, skip: int = 0
    ) -> list[StoredTask]:
        query = self._query(*conditions).limit(limit).offset(skip or None)
        with self._database.read() as connection:
            return list(map(_stored, connection.execute(query)))

    def _query(self, *conditions: ColumnElement[bool]) -> Select[Any]:
        return (
            select(tasks, *ESCROW_COLUMNS)
            .select_from(tasks.outerjoin(budgets))
            .where(tasks.c.workspace_id == self._workspace_id, *conditions)
            .order_by(tasks.c.number.desc())
        )


_is_under_way = tasks.c.status.in_(UNDER_WAY)


def open_task_tickets(database: Database) -> list[TaskTicket]:
    query = select(tasks.c.workspace_id, tasks.c.id, tasks.c.attempt).order_by(tasks.c.number)
    with database.read() as connection:
        found = connection.execute(query.where(_is_under_way, tasks.c.is_for_workers))
        return [TaskTicket(*row) for row in found]


def _change(connection: Connection, task_id: str, **changes: Any) -> None:
    connection.execute(update(tasks).filter_by(id=task_id).values(changes))


def _settle_holds(connection: Connection, row: Row[Any]) -> None:
    """What an earlier holder had reserved counts as spent: its calls may have been billed."""
    if row.budget_id:
        lock_budget(connection, row.budget_id)
        connection.execute(delete(holds).filter_by(budget_id=row.budget_id))


def _stop(
    connection: Connection,
    row: Row[Any],
    status: TaskStatus,
    reason: str | None,
    cause: PauseCause | None,
) -> None:
    _change(
        connection,
        row.id,
        status=status,
        stop_reason=reason,
        pause_cause=cause,
        activity=None,
        holder=None,
        finished_at=datetime.now(UTC) if status in ENDED else None,
    )
    if row.budget_id:
        release_if_unused(connection, row.budget_id)


def _status_of(row: Row[Any]) -> TaskStatus:
    """What a worker left, another takes over. What a command left waits to be resumed."""
    is_left = row.status == "running" and not is_alive(row.holder, row.heartbeat_at)
    status: TaskStatus = "interrupted" if is_left and not row.is_for_workers else row.status
    return status


def _among(kinds: Sequence[str], suite_id: str | None) -> Iterator[ColumnElement[bool]]:
    if kinds:
        yield tasks.c.kind.in_(kinds)
    if suite_id:
        yield tasks.c.suite_id == suite_id


def _task(row: Row[Any]) -> Task:
    escrow = escrow_of(row)
    plain = {name: getattr(row, name) for name in Task.model_fields if name in tasks.c}
    cost_usd = escrow.spent_micro_usd / MICRO_DOLLARS if escrow else None
    return Task(**plain | {"status": _status_of(row)}, cost_usd=cost_usd, escrow=escrow)


def _stored(row: Row[Any]) -> StoredTask:
    return StoredTask(_task(row), row.request, row.state, row.budget_id, row.is_remote, row.attempt)
