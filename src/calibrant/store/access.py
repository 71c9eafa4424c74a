"""A workspace's members and their keys."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, insert, select, update

from calibrant.domain.access import ApiKey, Member
from calibrant.store.database import Database
from calibrant.store.tables import api_keys, members, users, workspaces


class Access:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._owner = {"workspace_id": workspace_id}

    def members(self) -> list[Member]:
        query = select(members).filter_by(**self._owner).order_by(members.c.user_name)
        with self._database.read() as connection:
            rows = connection.execute(query)
            return [Member(user=row.user_name, created_at=row.created_at) for row in rows]

    def add_member(self, user: str) -> None:
        with self._database.write() as connection:
            self._admit(connection, user)

    def remove_member(self, user: str) -> None:
        """Their keys to this workspace are revoked with it."""
        with self._database.write() as connection:
            connection.execute(delete(members).filter_by(**self._owner, user_name=user))
            self._revoke(connection, user_name=user)

    def api_keys(self) -> list[ApiKey]:
        query = select(api_keys).filter_by(**self._owner).order_by(api_keys.c.created_at)
        with self._database.read() as connection:
            return list(map(_key, connection.execute(query)))

    def add_key(self, key: ApiKey, digest: str) -> None:
        """Its owner becomes a member."""
        with self._database.write() as connection:
            self._admit(connection, key.user)
            connection.execute(
                insert(api_keys).values(
                    **self._owner,
                    id=key.id,
                    user_name=key.user,
                    digest=digest,
                    last_characters=key.last_characters,
                    scopes=" ".join(key.scopes),
                    created_at=key.created_at,
                )
            )

    def revoke_key(self, key_id: str) -> None:
        with self._database.write() as connection:
            self._revoke(connection, id=key_id)

    def _admit(self, connection: Connection, user: str) -> None:
        for table, row in ((users, {"name": user}), (members, {**self._owner, "user_name": user})):
            if connection.execute(select(table).filter_by(**row)).first() is None:
                connection.execute(insert(table).values(**row, created_at=datetime.now(UTC)))

    def _revoke(self, connection: Connection, **which: str) -> None:
        live = update(api_keys).filter_by(**self._owner, **which, revoked_at=None)
        connection.execute(live.values(revoked_at=datetime.now(UTC)))


class FoundKey(NamedTuple):
    key: ApiKey
    workspace_id: str
    workspace_name: str


def find_key(database: Database, digest: str) -> FoundKey | None:
    query = (
        select(api_keys, workspaces.c.name.label("workspace_name"))
        .join(workspaces)
        .where(api_keys.c.digest == digest)
    )
    with database.read() as connection:
        row = connection.execute(query).first()
    return FoundKey(_key(row), row.workspace_id, row.workspace_name) if row else None


def _key(row: Row[Any]) -> ApiKey:
    return ApiKey(
        id=row.id,
        user=row.user_name,
        scopes=row.scopes.split(),
        last_characters=row.last_characters,
        created_at=row.created_at,
        revoked_at=row.revoked_at,
    )
