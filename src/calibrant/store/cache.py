"""The `Cache` protocol on SQL."""

from sqlalchemy import Connection, bindparam, delete, select

from calibrant.store.database import Database, overwrite
from calibrant.store.tables import cache

_lookup = select(cache.c.value).where(
    cache.c.workspace_id == bindparam("workspace_id"), cache.c.key == bindparam("key")
)


class SqlCache:
    """New entries wait in memory, and are committed together with the results that made them."""

    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id
        self._unwritten: dict[str, str] = {}

    def get(self, key: str) -> str | None:
        if key in self._unwritten:
            return self._unwritten[key]
        value: str | None = self._database.look_up(
            _lookup, {"workspace_id": self._workspace_id, "key": key}
        )
        return value

    def put(self, key: str, value: str) -> None:
        self._unwritten[key] = value

    def drop_unwritten(self, prefix: str) -> None:
        self._unwritten = {k: v for k, v in self._unwritten.items() if not k.startswith(prefix)}

    def write(self, connection: Connection) -> None:
        entries, self._unwritten = self._unwritten, {}
        if entries:
            # In one order, or two workers with the same entries could each wait for the other.
            rows = [
                {"workspace_id": self._workspace_id, "key": key, "value": value}
                for key, value in sorted(entries.items())
            ]
            overwrite(connection, cache, rows)

    def clear(self) -> int:
        with self._database.write() as connection:
            cleared = delete(cache).filter_by(workspace_id=self._workspace_id)
            return connection.execute(cleared).rowcount
