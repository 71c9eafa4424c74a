"""The right to work on a range of a run's tests, and the only way to write their results.

Every write names the lease's token, so a process that lost its lease can change nothing. The
lease's row holds its own totals of cost and results, which move to the run's row when it ends:
workers share no row that each commit writes, and a commit can be made twice without harm.
"""

import asyncio
import secrets
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from calibrant.domain.result import Result
from calibrant.domain.run import UNDER_WAY, RunStatus
from calibrant.errors import ConflictError, LeaseLostError, StoreError
from calibrant.store import endings
from calibrant.store.cache import SqlCache
from calibrant.store.database import Database
from calibrant.store.escrow import release_if_unused
from calibrant.store.ledger import RunLedger, add_costs
from calibrant.store.liveness import (
    ABANDONED_AFTER,
    HEARTBEAT_SECONDS,
    LEASE_LIFETIME,
    new_holder,
    process_of,
)
from calibrant.store.results import Placed, Tally, write_results
from calibrant.store.runs import StoredRun, begin_attempt
from calibrant.store.tables import leases, runs

RETRY_SECONDS = 0.25
GROUP_SIZE = 24
"""A commit waits while results keep coming, up to this many. It costs as much as several."""
_QUIET_TURNS = 3
"""Of the event loop. A reply that has arrived takes two to become a result."""

Value = TypeVar("Value")

_update_held = update(leases).where(leases.c.token == bindparam("held"))


class Lease:
    def __init__(
        self,
        database: Database,
        stored: StoredRun,
        ledger: RunLedger,
        cache: SqlCache,
        holder: str | None = None,
    ) -> None:
        self.positions = range(stored.run.test_count)
        self.attempt = stored.attempt
        self.earlier = Tally()
        """What the run had when `acquire` took it."""
        self.patience_seconds = ABANDONED_AFTER.total_seconds()
        """How long to wait for a store that is away."""
        self._database = database
        self._stored = stored
        self._ledger = ledger
        self._cache = cache
        self._holder = holder or new_holder()
        self._token = secrets.token_hex(8)
        self._earlier_cost_usd = stored.run.cost_usd
        self._cost_usd: float | None = 0.0
        self._costing = threading.Lock()
        self._is_releasing = False
        self._tally = Tally()
        self._savers = 0
        self._unwritten: dict[tuple[int, int], Placed] = {}
        self._group: asyncio.Future[None] | None = None

    def acquire(self, on_wait: Callable[[str], None]) -> None:
        """Take the whole run. A holder that seems alive is watched until it beats or lapses."""
        first_seen = None
        while live := self._try_to_acquire():
            name, heartbeat_at = live
            if first_seen is None:
                first_seen = heartbeat_at
                on_wait(name)
            elif heartbeat_at != first_seen:
                run_id = self._stored.run.id
                raise ConflictError(
                    f"Run {run_id} is being worked on by {name}. "
                    f"Wait for it, or stop it with `calibrant cancel {run_id}`."
                )
            time.sleep(HEARTBEAT_SECONDS / 4)

    def acquire_chunk(self, positions: range) -> bool:
        """Take part of a queued run from whoever had it. False if that attempt at it is over."""
        self.positions = positions
        with self._database.write() as connection:
            run = self._lock_current(connection)
            if run is None or run.stopping:
                return False
            overlap = (leases.c.start < positions.stop) & (leases.c.stop > positions.start)
            endings.close_leases(connection, run, overlap)
            begun = {"status": "running", "seen_at": datetime.now(UTC)}
            connection.execute(update(runs).filter_by(number=run.number).values(begun))
            self._insert(connection)
        return True

    @property
    def cost_usd(self) -> float | None:
        """Of the whole run, where this is its only lease."""
        return add_costs(self._earlier_cost_usd, self._ledger.spent_usd)

    def note_cost(self, cost_usd: float | None) -> None:
        """The whole run's cost as of now, with what was billed to it past this lease."""
        spent = self._ledger.spent_usd
        self._earlier_cost_usd = None if cost_usd is None or spent is None else cost_usd - spent

    def beat(self) -> RunStatus | None:
        """Show that the holder is alive, and learn how the run is to end, if it is to."""
        with self._database.write() as connection:
            self._update(connection, heartbeat_at=datetime.now(UTC))
            stopping: RunStatus | None = connection.scalar(
                select(runs.c.stopping).filter_by(number=self._stored.number)
            )
        return stopping

    async def save(self, position: int, result: Result) -> None:
        """Returns once committed. Results saved at about the same time share a transaction."""
        self._unwritten[position, result.repeat] = position, result
        if result.status != "pending":
            self._tally.count(result)
        if self._group is None:
            self._group = asyncio.ensure_future(self._commit_group())
        self._savers += 1
        try:
            await asyncio.shield(self._group)
        finally:
            self._savers -= 1

    @property
    def is_saving(self) -> bool:
        """Whether any `save` has yet to return."""
        return self._savers > 0

    async def patiently(self, action: Callable[[], Value]) -> Value:
        """Does it again and again while the store is away."""
        since = time.monotonic()
        while True:
            try:
                return action()
            except StoreError as error:
                await self.wait_out(error, since)

    async def wait_out(self, error: StoreError, since: float) -> None:
        """Pauses before another try, or raises the error if there is to be none."""
        if not error.is_passing or time.monotonic() - since > self.patience_seconds:
            raise error
        await asyncio.sleep(RETRY_SECONDS)

    def release(self, status: RunStatus, reason: str | None) -> None:
        """End the run, all of which is held."""
        with self._database.write() as connection:
            run = self._lock_current(connection)
            if run is None:
                raise self._lost()
            self._write(connection)
            endings.end(connection, run, status, reason)

    def stop_run(self, status: RunStatus, reason: str | None) -> None:
        """Tell the holders of the run's other chunks."""
        with self._database.write() as connection:
            if run := self._lock_current(connection):
                endings.stop(connection, run, status, reason)

    def release_chunk(self) -> None:
        """The last to leave a run that is stopping ends it."""
        self._take_cost()
        # From now on, a late heartbeat must leave the cost to the run's other leases.
        with self._costing:
            self._is_releasing = True
        with self._database.write() as connection:
            run = self._lock_current(connection)
            if run is None:
                raise self._lost()
            self._write(connection)
            endings.close_leases(connection, run, leases.c.token == self._token)
            if run.stopping:
                endings.stop(connection, run, run.stopping, run.stop_reason)

    async def _commit_group(self) -> None:
        try:
            size = quiet_turns = 0
            while quiet_turns < _QUIET_TURNS and len(self._unwritten) < GROUP_SIZE:
                quiet_turns = quiet_turns + 1 if len(self._unwritten) == size else 0
                size = len(self._unwritten)
                await asyncio.sleep(0)
            await self.patiently(self._commit)
        finally:
            self._group = None

    def _commit(self) -> None:
        with self._database.write() as connection:
            self._write(connection)
        self._unwritten.clear()

    def _write(self, connection: Connection) -> None:
        self._update(connection, tally=self._tally.dump())
        write_results(connection, self._stored.number, self._unwritten.values(), self.attempt)
        self._cache.write(connection)

    def _take_cost(self) -> None:
        with self._costing:
            if not self._is_releasing:
                self._cost_usd = add_costs(self._cost_usd, self._ledger.take_unrecorded())

    def _update(self, connection: Connection, **changes: Any) -> None:
        self._take_cost()
        changes |= {"held": self._token, "cost_usd": self._cost_usd}
        if not connection.execute(_update_held, changes).rowcount:
            raise self._lost()

    def _lost(self) -> LeaseLostError:
        return LeaseLostError(
            f"Run {self._stored.run.id} was taken over or deleted by another process."
        )

    def _lock_current(self, connection: Connection) -> Row[Any] | None:
        run = endings.lock_run(connection, self._stored.number)
        return run if run and run.attempt == self.attempt and run.status in UNDER_WAY else None

    def _insert(self, connection: Connection) -> None:
        connection.execute(
            insert(leases).values(
                token=self._token,
                run=self._stored.number,
                start=self.positions.start,
                stop=self.positions.stop,
                holder=self._holder,
                heartbeat_at=datetime.now(UTC),
                cost_usd=0,
            )
        )

    def _try_to_acquire(self) -> tuple[str, datetime] | None:
        """Who has the run and their last heartbeat, or None if it is now ours."""
        with self._database.write() as connection:
            run = endings.lock_run(connection, self._stored.number)
            if run is None:
                raise self._lost()
            if live := endings.live_leases(connection, run):
                latest = max(live, key=lambda lease: lease.heartbeat_at)
                return f"process {process_of(latest.holder)}", latest.heartbeat_at
            is_tended = run.seen_at and datetime.now(UTC) - run.seen_at < LEASE_LIFETIME
            if run.status in UNDER_WAY and is_tended:
                return "the workers", run.seen_at
            begun = begin_attempt(connection, run, status="running", options=None)
            self.attempt, self._earlier_cost_usd = begun.attempt, begun.cost_usd
            self.earlier = Tally.load(begun.tally)
            if run.budget_id:
                release_if_unused(connection, run.budget_id)
            self._insert(connection)
        return None
