"""The `Shelf` protocol on SQL."""

from collections.abc import Collection, Mapping

from sqlalchemy import Table, delete, select

from calibrant.store.cases import pages
from calibrant.store.database import Database, upsert_into


class SqlShelf:
    def __init__(self, database: Database, workspace_id: str, table: Table) -> None:
        self._database = database
        self._workspace_id = workspace_id
        self._table = table

    def get_many(self, keys: Collection[str]) -> dict[str, bytes]:
        table, found = self._table, {}
        entries = select(table.c.key, table.c.value).filter_by(workspace_id=self._workspace_id)
        with self._database.read() as connection:
            for page in pages(keys):
                for key, value in connection.execute(entries.where(table.c.key.in_(page))):
                    found[key] = value
        return found

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        # In one order, or two workers with the same entries could each wait for the other.
        for page in pages(sorted(entries.items())):
            rows = [{"workspace_id": self._workspace_id, "key": k, "value": v} for k, v in page]
            with self._database.write() as connection:
                connection.execute(
                    upsert_into(connection, self._table).on_conflict_do_nothing(), rows
                )

    def clear(self) -> int:
        with self._database.write() as connection:
            cleared = delete(self._table).filter_by(workspace_id=self._workspace_id)
            return connection.execute(cleared).rowcount
