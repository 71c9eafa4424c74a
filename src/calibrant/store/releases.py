"""Releases, and which of each slug's is active."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, insert, select, update

from calibrant.domain.release import Release, Setup
from calibrant.store.database import Database, lock
from calibrant.store.names import check_name
from calibrant.store.tables import activations, releases


class Releases:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id

    def all(self, slug: str | None = None) -> list[Release]:
        with self._database.read() as connection:
            return self._select(connection, *([] if slug is None else [releases.c.slug == slug]))

    def find(self, slug: str, version: int | None = None) -> Release | None:
        """By default, the active one."""
        wanted = self._active_version(slug) if version is None else version
        with self._database.read() as connection:
            found = self._select(connection, releases.c.slug == slug, releases.c.version == wanted)
        return found[0] if found else None

    def recent(self, count: int) -> dict[str, bool]:
        """Whether each is active, by id: of every slug, the last `count` and the active one."""
        query = (
            select(
                releases.c.slug, func.max(releases.c.version), self._active_version(releases.c.slug)
            )
            .where(releases.c.workspace_id == self._workspace_id)
            .group_by(releases.c.slug)
            .order_by(releases.c.slug)
        )
        with self._database.read() as connection:
            # A slug's versions count from 1, and none is ever deleted.
            return {
                f"{slug}@{version}": version == active
                for slug, newest, active in connection.execute(query)
                for version in sorted({active, *range(max(newest - count, 0) + 1, newest + 1)})
            }

    def put(self, slug: str, setup: Setup) -> Release:
        """The slug's release with this setup, made now if it has none. Its first is activated."""
        check_name(slug, "system")
        same = (releases.c.slug == slug, releases.c.digest == setup.digest)
        with self._editing(slug) as connection:
            if not self._select(connection, *same):
                owner = {"workspace_id": self._workspace_id, "slug": slug}
                latest = connection.scalar(select(func.max(releases.c.version)).filter_by(**owner))
                connection.execute(
                    insert(releases).values(
                        **owner,
                        version=(latest or 0) + 1,
                        digest=setup.digest,
                        setup=setup.model_dump_json(exclude_defaults=True),
                        created_at=datetime.now(UTC),
                    )
                )
                if latest is None:
                    self._activate(connection, slug, 1)
            return self._select(connection, *same)[0]

    def activate(self, release: Release) -> None:
        with self._editing(release.slug) as connection:
            standing = self._standing(connection, release.slug)
            if standing[0].version != release.version:
                self._activate(connection, release.slug, release.version)

    def roll_back(self, slug: str) -> bool:
        """Undo the latest activation that still stands, unless it is the only one."""
        with self._editing(slug) as connection:
            latest, *earlier = self._standing(connection, slug)
            if earlier:
                undone = update(activations).filter_by(number=latest.number)
                connection.execute(undone.values(undone_at=datetime.now(UTC)))
            return bool(earlier)

    @contextmanager
    def _editing(self, slug: str) -> Iterator[Connection]:
        with self._database.write() as connection:
            lock(connection, f"releases of {self._workspace_id} {slug}")
            yield connection

    def _activate(self, connection: Connection, slug: str, version: int) -> None:
        connection.execute(
            insert(activations).values(
                workspace_id=self._workspace_id,
                slug=slug,
                version=version,
                created_at=datetime.now(UTC),
            )
        )

    def _standing(self, connection: Connection, slug: str) -> list[Row[Any]]:
        """The last two activations that have not been undone, the one in force first."""
        query = (
            select(activations)
            .filter_by(workspace_id=self._workspace_id, slug=slug, undone_at=None)
            .order_by(activations.c.number.desc())
            .limit(2)
        )
        return list(connection.execute(query))

    def _active_version(self, slug: str | ColumnElement[str]) -> ColumnElement[int]:
        return (
            select(activations.c.version)
            .filter_by(workspace_id=self._workspace_id, slug=slug, undone_at=None)
            .order_by(activations.c.number.desc())
            .limit(1)
            .scalar_subquery()
        )

    def _select(self, connection: Connection, *conditions: ColumnElement[bool]) -> list[Release]:
        query = (
            select(releases, self._active_version(releases.c.slug).label("active_version"))
            .where(releases.c.workspace_id == self._workspace_id, *conditions)
            .order_by(releases.c.slug, releases.c.version)
        )
        return [
            Release(
                id=f"{row.slug}@{row.version}",
                slug=row.slug,
                version=row.version,
                is_active=row.version == row.active_version,
                setup=Setup.model_validate_json(row.setup),
                created_at=row.created_at,
            )
            for row in connection.execute(query)
        ]
