"""A run's batches at providers, and the money that they hold.

A batch outlives processes and leases, so its writes are fenced by its own state and by the run's
attempt, under the run's lock. Each can be made twice without harm.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Row, delete, exists, func, insert, select, update

from calibrant.domain.run import UNDER_WAY
from calibrant.errors import LeaseLostError
from calibrant.store import endings
from calibrant.store.budget import MICRO_DOLLARS
from calibrant.store.cache import SqlCache
from calibrant.store.database import Database
from calibrant.store.escrow import is_open, lock_budget, release_if_unused
from calibrant.store.ledger import add_costs
from calibrant.store.liveness import LEASE_LIFETIME
from calibrant.store.results import Placed, Tally, write_results
from calibrant.store.runs import StoredRun
from calibrant.store.tables import batches, budgets, holds, leases, results, runs

_is_open = batches.c.ending.is_(None)


class Order(NamedTuple):
    """What one line of a batch is for."""

    position: int
    repeat: int
    scorer: str
    cache_key: str | None
    worst_case: int
    """In micro-dollars; 0 if the price is unknown."""


class Room(NamedTuple):
    """Under a cap, in micro-dollars."""

    left: int
    share: int
    """Of one among the runs that could use it."""
    may_grow: bool
    """Some money is only held, by a batch or for calls in flight."""


class Batch(NamedTuple):
    id: str
    run: int
    scorer: str
    """One of the scorers whose judge it went to."""
    line_count: int
    held: int
    upload: str | None
    created_at: datetime
    provider_id: str | None = None
    """None until the provider has been seen to have it."""
    missed_at: datetime | None = None
    """When a search first failed to find it."""
    ending: Literal["settled", "lost"] | None = None
    """`lost`: the provider never got it."""
    attempt: int | None = None
    """The run's attempt in which it ended."""


_BATCH = select(*(batches.c[name] for name in Batch._fields)).order_by(batches.c.created_at)


def has_open_batch(database: Database, run_number: int) -> bool:
    with database.read() as connection:
        query = select(batches.c.id).where(batches.c.run == run_number, _is_open)
        return connection.scalar(query.limit(1)) is not None


def left_behind(database: Database) -> list[tuple[str, str]]:
    """The workspace and id of each cancelled, or ended background, run with an open batch."""
    query = select(runs.c.workspace_id, runs.c.id).where(
        runs.c.number.in_(select(batches.c.run).where(_is_open)),
        runs.c.status.not_in(UNDER_WAY),
        runs.c.options.is_not(None) | (runs.c.status == "cancelled"),
    )
    with database.read() as connection:
        return [(row.workspace_id, row.id) for row in connection.execute(query)]


class Batches:
    """Of one run. Writes raise `LeaseLostError` once another attempt has the run."""

    def __init__(self, database: Database, stored: StoredRun, attempt: int) -> None:
        self.attempt = attempt
        self._database = database
        self._stored = stored

    def all(self) -> list[Batch]:
        return self._select(batches.c.run == self._stored.number)

    def open_in_launch(self) -> list[Batch]:
        together = select(runs.c.number).filter_by(launch_id=self._stored.launch_id)
        return self._select(batches.c.run.in_(together), _is_open)

    def orders(self, batch: Batch) -> list[Order]:
        with self._database.read() as connection:
            stored = connection.scalar(select(batches.c.orders).filter_by(id=batch.id))
        return [Order(*order) for order in from_json(stored or "[]")]

    def provider_ids_since(self, moment: datetime) -> set[str]:
        found = self._select(batches.c.created_at >= moment)
        return {batch.provider_id for batch in found if batch.provider_id}

    def room(self) -> Room | None:
        """None if the run has no cap."""
        budget_id = select(runs.c.budget_id).filter_by(number=self._stored.number).scalar_subquery()
        claimants = select(func.count()).where(
            runs.c.budget_id == budget_id.correlate(None),
            runs.c.status.in_(UNDER_WAY),
            runs.c.number.not_in(select(batches.c.run).where(_is_open)),
        )
        working = select(leases.c.holder).where(
            leases.c.heartbeat_at > datetime.now(UTC) - LEASE_LIFETIME
        )
        is_held = exists().where(
            holds.c.budget_id == budgets.c.id,
            holds.c.granted > holds.c.spent,
            holds.c.holder.in_(working) | holds.c.id.in_(select(batches.c.id).where(_is_open)),
        )
        # One statement, since a batch that ends moves money from held to left.
        query = select(budgets.c.cap - budgets.c.drawn, is_held).where(
            budgets.c.id == budget_id, budgets.c.cap.is_not(None)
        )
        with self._database.read() as connection:
            row, count = connection.execute(query).first(), connection.scalar(claimants)
        return None if row is None else Room(row[0], row[0] // (count or 1), bool(row[1]))

    def intend(self, batch: Batch, orders: Sequence[Order], earlier_count: int) -> bool:
        """Record a batch and hold its worst case. False if it must not be submitted after all.

        `earlier_count` is how many batches the run had when this one was drafted.
        """
        with self._database.write() as connection:
            run = self._lock(connection)
            count = connection.scalar(select(func.count()).where(batches.c.run == run.number))
            if run.stopping or run.status not in UNDER_WAY or count != earlier_count:
                return False
            if run.budget_id:
                budget = lock_budget(connection, run.budget_id)
                if budget.cap is not None and budget.drawn + batch.held > budget.cap:
                    return False
                _hold(connection, run.budget_id, batch)
            row = {"budget_id": run.budget_id, "orders": to_json(orders).decode()}
            connection.execute(insert(batches), batch._asdict() | row)
        return True

    def confirm(self, batch: Batch, provider_id: str) -> bool:
        """Whatever the attempt: the fact is worth keeping. False if it was given up meanwhile."""
        with self._database.write() as connection:
            still_open = update(batches).where(batches.c.id == batch.id, _is_open)
            return bool(connection.execute(still_open.values(provider_id=provider_id)).rowcount)

    def note_missed(self, batch: Batch) -> None:
        with self._database.write() as connection:
            connection.execute(
                update(batches).filter_by(id=batch.id).values(missed_at=datetime.now(UTC))
            )

    def move_hold(self, batch: Batch) -> None:
        """A run that is taken up again may be on another budget, which must count the batch."""
        with self._database.write() as connection:
            run = self._lock(connection)
            row = _open_row(connection, batch)
            if row is None or row.budget_id == run.budget_id:
                return
            connection.execute(
                update(batches).filter_by(id=batch.id).values(budget_id=run.budget_id)
            )
            if row.budget_id:
                _give_back(connection, row.budget_id, batch, 0)
            if run.budget_id:
                _hold(connection, run.budget_id, batch)

    def save(self, batch: Batch, placed: Sequence[Placed], cache: SqlCache) -> list[Placed]:
        """Store results that the batch has added to. Gives those that were still pending."""
        with self._database.write() as connection:
            run = self._lock(connection)
            if not placed or _open_row(connection, batch) is None:
                return []
            query = select(results.c.position, results.c.repeat).where(
                results.c.run == run.number,
                results.c.position.between(placed[0][0], placed[-1][0]),
                results.c.attempt.is_(None),
            )
            pending = {tuple(row) for row in connection.execute(query)}
            placed = [(at, result) for at, result in placed if (at, result.repeat) in pending]
            tally = Tally.load(run.tally)
            for _, result in placed:
                if result.status != "pending":
                    tally.count(result)
            write_results(connection, run.number, placed, self.attempt)
            cache.write(connection)
            _change(connection, run, tally=tally.dump())
        return placed

    def settle(self, batch: Batch, cost_usd: float | None, charged: int) -> None:
        """Bill the run, and give back all but `charged` micro-dollars."""
        self._end(batch, "settled", cost_usd, charged)

    def write_off(self, batch: Batch, *, is_priced: bool) -> None:
        """Settle a batch whose fate cannot be learnt at its worst case."""
        self.settle(batch, batch.held / MICRO_DOLLARS if is_priced else None, batch.held)

    def lose(self, batch: Batch) -> None:
        self._end(batch, "lost", 0.0, 0)

    def _end(self, batch: Batch, ending: str, cost_usd: float | None, charged: int) -> None:
        with self._database.write() as connection:
            run = self._lock(connection)
            if (row := _open_row(connection, batch)) is None:
                return
            connection.execute(
                update(batches).filter_by(id=batch.id).values(ending=ending, attempt=self.attempt)
            )
            total = add_costs(run.cost_usd, cost_usd)
            # A later end tells readers that the run's figures have changed.
            finished_at = run.finished_at and datetime.now(UTC)
            # The batch no longer keeps the run from being taken for abandoned.
            seen_at = run.seen_at and datetime.now(UTC)
            cost = total and round(total, 10)
            _change(connection, run, cost_usd=cost, finished_at=finished_at, seen_at=seen_at)
            if row.budget_id:
                _give_back(connection, row.budget_id, batch, charged)

    def _lock(self, connection: Connection) -> Row[Any]:
        run = endings.lock_run(connection, self._stored.number)
        if run is None or run.attempt != self.attempt:
            raise LeaseLostError(
                f"Run {self._stored.run.id} was taken over or deleted by another process."
            )
        return run

    def _select(self, *conditions: Any) -> list[Batch]:
        with self._database.read() as connection:
            return [Batch(*row) for row in connection.execute(_BATCH.where(*conditions))]


def _open_row(connection: Connection, batch: Batch) -> Row[Any] | None:
    query = select(batches.c.budget_id).where(batches.c.id == batch.id, _is_open)
    return connection.execute(query).first()


def _change(connection: Connection, run: Row[Any], **changes: Any) -> None:
    connection.execute(update(runs).filter_by(number=run.number).values(summary=None, **changes))


def _hold(connection: Connection, budget_id: str, batch: Batch) -> None:
    _draw(connection, budget_id, batch.held)
    hold = {"id": batch.id, "holder": batch.id, "granted": batch.held, "spent": 0}
    connection.execute(insert(holds).values(budget_id=budget_id, **hold))


def _give_back(connection: Connection, budget_id: str, batch: Batch, charged: int) -> None:
    _draw(connection, budget_id, charged - batch.held)
    connection.execute(delete(holds).filter_by(id=batch.id))
    release_if_unused(connection, budget_id)


def _draw(connection: Connection, budget_id: str, amount: int) -> None:
    budget = lock_budget(connection, budget_id)
    drawn, frozen = budget.drawn + amount, budget.frozen
    if is_open(budget):
        frozen = max(frozen, drawn - budget.escrow_start)
    connection.execute(update(budgets).filter_by(id=budget_id).values(drawn=drawn, frozen=frozen))
