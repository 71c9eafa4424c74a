"""How to connect to each database. Neither driver begins a transaction of its own."""

import sqlite3
import time
from contextlib import suppress
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event

LOCK_WAIT_SECONDS = 60

# A server that has gone silent is given up after half a minute, not after the system's two hours.
_POSTGRESQL_DEFAULTS = {
    "application_name": "calibrant",
    "client_encoding": "utf8",
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}


def sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )
    event.listen(engine, "connect", _configure_sqlite)
    event.listen(engine, "invalidate", _roll_back)
    return engine


def postgresql_engine(url: URL) -> Engine:
    defaults = {key: value for key, value in _POSTGRESQL_DEFAULTS.items() if key not in url.query}
    engine = create_engine(
        url,
        connect_args={**defaults, "autocommit": True},
        hide_parameters=True,
        pool_pre_ping=True,
    )
    event.listen(engine, "connect", _configure_postgresql)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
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
    # A checkpoint does wait for it, so they come a tenth as often as by default.
    connection.execute("PRAGMA wal_autocheckpoint = 10000")
    connection.execute("PRAGMA foreign_keys = ON")
    # Or an end user's erased text could still be read in the file's free pages. Turning it on
    # only to erase would miss the copies that earlier updates left there.
    connection.execute("PRAGMA secure_delete = ON")


def _roll_back(connection: sqlite3.Connection, _record: object, _cause: object) -> None:
    """Ctrl-C in a statement closes the connection, which keeps its lock while a cursor lives."""
    with suppress(sqlite3.Error):
        connection.rollback()


def _configure_postgresql(connection: Any, _record: object) -> None:
    # A process frozen inside a transaction must not keep its locks from the others for ever.
    connection.execute(
        f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s';"
        f"SET idle_in_transaction_session_timeout = '{LOCK_WAIT_SECONDS}s'"
    )
