"""Connections and transactions, on an SQLite file or a PostgreSQL database.

SQLite runs one `write` at a time. PostgreSQL runs them side by side, so a transaction that
checks something and then acts on it must first `lock`, or select its row `with_for_update`.
"""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from sqlalchemy import URL, BigInteger, Connection, Executable, Table, func, literal, select
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from calibrant.errors import CalibrantError, InputError, StoreError
from calibrant.store.address import database_url, describe
from calibrant.store.engines import postgresql_engine, sqlite_engine

_FAULTS = (DBAPIError, PoolTimeoutError, sqlite3.Error)
_OUT_OF_RANGE = "22003"
_TOO_LONG_FOR_AN_INDEX = "54000"
_NUMBER_TOO_LARGE = "A number is too large for the store. Give one below 2,147,483,648."


class Database:
    def __init__(self, address: str | Path | URL) -> None:
        self.url = database_url(address)
        self.location = describe(self.url)
        """For messages: it holds no password."""
        self.is_postgresql = self.url.get_backend_name() == "postgresql"
        self.path = None if self.is_postgresql else Path(self.location)
        self._engine = (postgresql_engine if self.is_postgresql else sqlite_engine)(self.url)
        self._lookups: Connection | None = None
        self._lookup_lock = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees what was committed when it began."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except _FAULTS as error:
            raise self._explain(error) from error
        except OverflowError as error:
            raise InputError(_NUMBER_TOO_LARGE) from error

    def look_up(self, query: Executable, parameters: Mapping[str, Any]) -> Any:
        """One value, on a connection kept open: taking one from the pool costs as much again."""
        with self._lookup_lock:
            if self._lookups:
                try:
                    return self._lookups.scalar(query, parameters)
                except _FAULTS:
                    self._forget_lookups()  # It may only have gone stale while it was idle.
            try:
                self._lookups = self._engine.connect()
                return self._lookups.scalar(query, parameters)
            except _FAULTS as error:
                self._forget_lookups()
                raise self._explain(error) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self.read() as connection:
            # Taking SQLite's lock up front makes writers queue; upgrading a read lock would fail.
            connection.exec_driver_sql("BEGIN" if self.is_postgresql else "BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def close(self) -> None:
        with self._lookup_lock:
            self._forget_lookups()
        self._engine.dispose()

    def _forget_lookups(self) -> None:
        if self._lookups:
            self._lookups.invalidate()
            self._lookups.close()
        self._lookups = None

    def _explain(self, error: Exception) -> CalibrantError:
        cause = error.orig if isinstance(error, DBAPIError) else error
        state = getattr(cause, "sqlstate", None)
        if state == _OUT_OF_RANGE:
            return InputError(_NUMBER_TOO_LARGE)
        if state == _TOO_LONG_FOR_AN_INDEX:
            return InputError("A name or id is too long for the store. Give a shorter one.")
        if self.is_postgresql:
            advice = "Check that PostgreSQL is running, and CALIBRANT_DATABASE_URL."
            is_passing = isinstance(error, OperationalError) or (
                isinstance(error, DBAPIError) and error.connection_invalidated
            )
        else:
            advice = (
                "Check the disk's free space and the folder's permissions, "
                "or point CALIBRANT_HOME at another folder."
            )
            is_passing = getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        # PostgreSQL's further lines quote the row.
        reason = str(cause).partition("\n")[0].rstrip(".")
        failure = StoreError(f"The store at {self.location} cannot be used: {reason}. {advice}")
        failure.is_passing = is_passing or isinstance(error, PoolTimeoutError)
        return failure


def upsert_into(connection: Connection, table: Table) -> sqlite.Insert:
    """An `insert` with `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    # The two have the same methods but no common type.
    return cast(sqlite.Insert, postgresql.insert(table))


def lock(connection: Connection, name: str) -> None:
    """Wait for other transactions that hold this name, and hold it until this one ends."""
    if connection.dialect.name == "sqlite":
        return
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).digest()
    key = literal(int.from_bytes(digest[:8], signed=True), BigInteger)
    connection.execute(select(func.pg_advisory_xact_lock(key)))
