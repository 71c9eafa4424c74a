"""Which workers are there. Each holds a lock that its death frees at once."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import BigInteger, ColumnElement, Connection, delete, func, literal, select
from sqlalchemy.exc import DBAPIError

from calibrant.errors import StoreError
from calibrant.store.database import Database, upsert_into
from calibrant.store.tables import workers

SILENT_FOR_TOO_LONG = timedelta(minutes=2)
"""A frozen process, or a machine that lost power, keeps its lock."""


class _Locks(Protocol):
    def take(self, name: str) -> bool: ...

    def free(self, name: str) -> None: ...

    def is_intact(self) -> bool:
        """Whether the locks taken are still held."""

    def close(self) -> None: ...


class Presence:
    def __init__(self, database: Database, holder: str) -> None:
        self._database = database
        self._holder = holder
        self._locks: _Locks = (
            _FileLocks(database.path.with_name("workers"))
            if database.path
            else _AdvisoryLocks(database)
        )

    def renew(self) -> bool:
        """True if the lock had to be taken anew, as after a restart of the database."""
        is_new = not self._locks.is_intact()
        if is_new and not self._locks.take(self._holder):
            self._locks.close()
            return True  # A peer is handing our work on. It lets go when it is done.
        now = datetime.now(UTC)
        with self._database.write() as connection:
            seen = upsert_into(connection, workers).values(holder=self._holder, seen_at=now)
            connection.execute(
                seen.on_conflict_do_update(index_elements=["holder"], set_={"seen_at": now})
            )
        return is_new

    def peers(self) -> dict[str, datetime]:
        """When each was last seen."""
        with self._database.read() as connection:
            rows = connection.execute(select(workers).where(workers.c.holder != self._holder))
            return {row.holder: row.seen_at for row in rows}

    @contextmanager
    def succeeding(self, peer: str, seen_at: datetime) -> Iterator[bool]:
        """Gives True if the peer is gone. It is struck off once the block has ended well."""
        is_ours = self._locks.take(peer)
        try:
            is_gone = is_ours or datetime.now(UTC) - seen_at > SILENT_FOR_TOO_LONG
            yield is_gone
            if is_gone:
                with self._database.write() as connection:
                    connection.execute(delete(workers).filter_by(holder=peer))
        finally:
            if is_ours:
                self._locks.free(peer)

    def close(self) -> None:
        """Its row stays, so that whoever comes next takes its work over."""
        self._locks.close()


def is_any_worker_there(database: Database) -> bool:
    recently = datetime.now(UTC) - timedelta(seconds=15)
    with database.read() as connection:
        return bool(connection.scalar(select(workers.c.holder).where(workers.c.seen_at > recently)))


def _digest(name: str) -> bytes:
    return hashlib.sha256(f"worker {name}".encode()).digest()[:8]


class _FileLocks:
    """An empty SQLite file for each name: SQLite's own locking works on every platform."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, sqlite3.Connection] = {}

    def take(self, name: str) -> bool:
        self._folder.mkdir(exist_ok=True)
        connection = sqlite3.connect(self._path(name), timeout=0, check_same_thread=False)
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            connection.close()
            return False
        self._held[name] = connection
        return True

    def free(self, name: str) -> None:
        self._held.pop(name).close()
        with suppress(OSError):
            self._path(name).unlink()

    def is_intact(self) -> bool:
        return bool(self._held)

    def close(self) -> None:
        for name in list(self._held):
            self.free(name)

    def _path(self, name: str) -> Path:
        return self._folder / f"{_digest(name).hex()}.lock"


class _AdvisoryLocks:
    """PostgreSQL's session locks, on a connection that no pool recycles."""

    def __init__(self, database: Database) -> None:
        self._database = Database(database.url)
        self._session: ExitStack | None = None
        self._connection: Connection | None = None

    def take(self, name: str) -> bool:
        return bool(self._ask(func.pg_try_advisory_lock(self._key(name))))

    def free(self, name: str) -> None:
        if self._connection:
            self._ask(func.pg_advisory_unlock(self._key(name)))

    def is_intact(self) -> bool:
        with suppress(StoreError):
            return self._connection is not None and bool(self._ask(literal(True)))
        return False

    def close(self) -> None:
        session, self._session, self._connection = self._session, None, None
        if session:
            with suppress(StoreError):
                session.close()
        self._database.close()

    def _ask(self, question: ColumnElement[Any]) -> Any:
        if self._connection is None:
            self._session = ExitStack()
            self._connection = self._session.enter_context(self._database.read())
        try:
            return self._connection.scalar(select(question))
        except DBAPIError as error:
            self.close()
            failure = StoreError(f"The store at {self._database.location} closed its connection.")
            failure.is_passing = True
            raise failure from error

    @staticmethod
    def _key(name: str) -> ColumnElement[int]:
        return literal(int.from_bytes(_digest(name), signed=True), BigInteger)
