"""Connections and transactions on one SQLite file."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Executable, create_engine, event
from sqlalchemy.exc import DBAPIError

from calibrant.errors import StoreError

LOCK_WAIT_SECONDS = 60


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # With no isolation level the driver begins no transaction of its own; `write` does.
            connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        self._lookups: Connection | None = None
        self._lookup_lock = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (DBAPIError, sqlite3.Error) as error:
            raise self._unusable(error) from error

    def look_up(self, query: Executable, parameters: Mapping[str, Any]) -> Any:
        """One value, on a connection kept open: taking one from the pool costs as much again."""
        try:
            with self._lookup_lock:
                self._lookups = self._lookups or self._engine.connect()
                return self._lookups.scalar(query, parameters)
        except (DBAPIError, sqlite3.Error) as error:
            raise self._unusable(error) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self.read() as connection:
            # Taking the lock up front makes writers queue; upgrading a read lock would fail.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def close(self) -> None:
        if self._lookups:
            self._lookups.close()
        self._engine.dispose()

    def _unusable(self, error: Exception) -> StoreError:
        cause = error.orig if isinstance(error, DBAPIError) else error
        return StoreError(
            f"The store at {self.path} cannot be used: {cause}. Check the disk's free space "
            "and the folder's permissions, or point CALIBRANT_HOME at another folder."
        )


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.Error as error:
            # Switching a new file to WAL does not wait for a lock as other statements do.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                connection.close()
                raise
            time.sleep(0.02)
    # A commit then survives the process's death without waiting for the disk.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA foreign_keys = ON")
