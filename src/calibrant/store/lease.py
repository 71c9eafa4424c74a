"""The right to work on a run, and the only way to write to it.

Every write names the lease's token, so a process that lost its lease can change nothing.
"""

import asyncio
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from calibrant.domain.result import Result
from calibrant.domain.run import RunStatus
from calibrant.errors import ConflictError, LeaseLostError
from calibrant.store.cache import SqlCache
from calibrant.store.database import Database
from calibrant.store.ledger import RunLedger
from calibrant.store.liveness import HEARTBEAT_SECONDS, is_alive, this_holder
from calibrant.store.results import Placed, write_results
from calibrant.store.runs import StoredRun, ending
from calibrant.store.tables import runs

_held = (runs.c.number == bindparam("held_number")) & (runs.c.lease_token == bindparam("token"))
_update_held = update(runs).where(_held)


class Lease:
    def __init__(
        self, database: Database, stored: StoredRun, ledger: RunLedger, cache: SqlCache
    ) -> None:
        self._database = database
        self._stored = stored
        self._ledger = ledger
        self._cache = cache
        self._fence = {"held_number": stored.number, "token": secrets.token_hex(8)}
        self._earlier_cost_usd = stored.run.cost_usd
        self._unwritten: list[Placed] = []
        self._waiting: list[asyncio.Future[None]] = []

    def acquire(self, on_wait: Callable[[str], None]) -> None:
        """Take the run. A holder that seems alive is watched until it beats again or lapses."""
        first_seen = None
        while holder := self._try_to_acquire():
            name, heartbeat_at = holder
            if first_seen is None:
                first_seen = heartbeat_at
                on_wait(name)
            elif heartbeat_at != first_seen:
                run_id = self._stored.run.id
                raise ConflictError(
                    f"Run {run_id} is being worked on by process {name}. "
                    f"Wait for it, or stop it with `calibrant cancel {run_id}`."
                )
            time.sleep(HEARTBEAT_SECONDS / 4)

    @property
    def cost_usd(self) -> float | None:
        earlier, spent = self._earlier_cost_usd, self._ledger.spent_usd
        return None if earlier is None or spent is None else round(earlier + spent, 10)

    def beat(self) -> bool:
        """Show that the holder is alive, and learn whether it has been asked to cancel."""
        with self._database.write() as connection:
            self._update(connection, heartbeat_at=datetime.now(UTC), cost_usd=self.cost_usd)
            return bool(
                connection.scalar(select(runs.c.cancel_requested).where(_held), self._fence)
            )

    async def save(self, position: int, result: Result) -> None:
        """Returns once committed. Results saved in one turn of the loop share a transaction."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._commit_group)
        committed: asyncio.Future[None] = loop.create_future()
        self._unwritten.append((position, result))
        self._waiting.append(committed)
        await committed

    def release(self, status: RunStatus, reason: str | None) -> None:
        self._commit(**ending(status, reason))

    def _commit_group(self) -> None:
        waiting, self._waiting = self._waiting, []
        failure: Exception | None = None
        try:
            self._commit()
        except Exception as error:
            failure = error
        for committed in waiting:
            if committed.done():
                continue
            if failure:
                committed.set_exception(failure)
            else:
                committed.set_result(None)

    def _commit(self, **changes: Any) -> None:
        with self._database.write() as connection:
            self._update(connection, cost_usd=self.cost_usd, **changes)
            write_results(connection, self._stored.number, self._unwritten)
            self._cache.write(connection)
        self._unwritten.clear()

    def _update(self, connection: Connection, **changes: Any) -> None:
        if not connection.execute(_update_held, self._fence | changes).rowcount:
            raise LeaseLostError(
                f"Run {self._stored.run.id} was taken over or deleted by another process."
            )

    def _try_to_acquire(self) -> tuple[str, datetime] | None:
        """The live holder and its last heartbeat, or None if the run is now ours."""
        this_run = runs.c.number == self._stored.number
        with self._database.write() as connection:
            row = connection.execute(select(runs).where(this_run).with_for_update()).one()
            if is_alive(row.lease_holder, row.heartbeat_at):
                return row.lease_holder, row.heartbeat_at
            self._earlier_cost_usd = row.cost_usd
            connection.execute(
                update(runs)
                .where(this_run)
                .values(
                    status="running",
                    stop_reason=None,
                    finished_at=None,
                    summary=None,
                    cancel_requested=False,
                    lease_token=self._fence["token"],
                    lease_holder=this_holder(),
                    heartbeat_at=datetime.now(UTC),
                )
            )
        return None
