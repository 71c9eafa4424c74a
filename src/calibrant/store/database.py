"""Connections and transactions, on an SQLite file or a PostgreSQL database.

SQLite runs one `write` at a time. PostgreSQL runs them side by side, so a transaction that
checks something and then acts on it must first `lock`, or select its row `with_for_update`.
"""

import hashlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from sqlalchemy import URL, BigInteger, Connection, Executable, Table, func, literal, select
from sqlalchemy.dialects import sqlite

from calibrant.domain.interrupts import interrupt_deferred
from calibrant.errors import CalibrantError, InputError, StoreError
from calibrant.store.address import database_url, describe
from calibrant.store.engines import postgresql_engine, sqlite_engine
from calibrant.store.failures import FAULTS, NUMBER_TOO_LARGE, explain


class Database:
    def __init__(self, address: str | Path | URL) -> None:
        self.url = database_url(address)
        self.location = describe(self.url)
        """For messages: it holds no password."""
        self.is_postgresql = self.url.get_backend_name() == "postgresql"
        self.path = None if self.is_postgresql else Path(self.location)
        self.waits_for_room = False
        """Whether a full disk is a passing fault, as for a worker, which nobody would restart."""
        self._engine = (postgresql_engine if self.is_postgresql else sqlite_engine)(self.url)
        self._lookups: Connection | None = None
        self._lookup_lock = threading.Lock()
        self._thread = threading.local()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees what was committed when it began."""
        try:
            connection = self._connect()
            try:
                yield connection
            finally:
                with interrupt_deferred():
                    connection.close()
        except FAULTS as error:
            raise self._explain(error) from error
        except OverflowError as error:
            raise InputError(NUMBER_TOO_LARGE) from error

    def look_up(self, query: Executable, parameters: Mapping[str, Any]) -> Any:
        """One value, on a connection kept open: taking one from the pool costs as much again."""
        with self._lookup_lock:
            if self._lookups:
                try:
                    return self._lookups.scalar(query, parameters)
                except FAULTS:
                    self._forget_lookups()  # It may only have gone stale while it was idle.
            try:
                self._lookups = self._connect()
                return self._lookups.scalar(query, parameters)
            except FAULTS as error:
                self._forget_lookups()
                raise self._explain(error) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Ctrl-C waits for its end: one left open would keep the lock from every other writer."""
        # A second Ctrl-C does not wait, and so can leave the last one open. The write that
        # records the interruption would then wait for this thread's own lock.
        last: Connection | None = getattr(self._thread, "last_write", None)
        if last and not last.closed:
            last.invalidate()
            last.close()
        with interrupt_deferred(), self.read() as connection:
            self._thread.last_write = connection
            # Taking SQLite's lock up front makes writers queue; upgrading a read lock would fail.
            connection.exec_driver_sql("BEGIN" if self.is_postgresql else "BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def close(self) -> None:
        with self._lookup_lock:
            self._forget_lookups()
        self._engine.dispose()

    def _connect(self) -> Connection:
        """Ctrl-C in the pool, on the way out or back, could leave it locked to other threads."""
        with interrupt_deferred():
            return self._engine.connect()

    def _forget_lookups(self) -> None:
        if self._lookups:
            self._lookups.invalidate()
            self._lookups.close()
        self._lookups = None

    def _explain(self, error: Exception) -> CalibrantError:
        failure = explain(error, self.location, is_postgresql=self.is_postgresql)
        if isinstance(failure, StoreError) and failure.is_full:
            failure.is_passing = self.waits_for_room
        return failure


def upsert_into(connection: Connection, table: Table) -> sqlite.Insert:
    """An `insert` with `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    # The two have the same methods but no common type.
    return cast(sqlite.Insert, postgresql.insert(table))


_overwrites: dict[tuple[str, Table], Executable] = {}


def overwrite(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert whole rows, in place of any that have their primary keys."""
    key = connection.dialect.name, table
    if key not in _overwrites:  # Building the statement costs more than running it.
        insert = upsert_into(connection, table)
        _overwrites[key] = insert.on_conflict_do_update(
            index_elements=list(table.primary_key),
            set_={
                each.name: insert.excluded[each.name] for each in table.c if not each.primary_key
            },
        )
    connection.execute(_overwrites[key], rows)


def lock(connection: Connection, name: str) -> None:
    """Wait for other transactions that hold this name, and hold it until this one ends."""
    if connection.dialect.name == "sqlite":
        return
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).digest()
    key = literal(int.from_bytes(digest[:8], signed=True), BigInteger)
    connection.execute(select(func.pg_advisory_xact_lock(key)))
