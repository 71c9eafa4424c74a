"""Changing a preset, the active routing and the audit trail in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from calibrant.domain.graduation import PresetChange, Rerouting
from calibrant.domain.record import new_id
from calibrant.domain.release import Release, slug_of
from calibrant.store.arena.presets import lock_preset, write_preset
from calibrant.store.database import Database, lock
from calibrant.store.graduation.tables import changes
from calibrant.store.tables import activations


class PresetEdit:
    """A preset that nobody else can change until the transaction ends."""

    def __init__(self, connection: Connection, workspace_id: str, preset_id: str) -> None:
        self.connection = connection
        self.preset = lock_preset(connection, preset_id)
        self._workspace_id = workspace_id
        self._routing: Rerouting | None = None
        self._activation: int | None = None

    def activate(self, release: Release) -> None:
        if (before := self._active(release.slug)) != release.id:
            added = insert(activations).values(
                workspace_id=self._workspace_id,
                slug=release.slug,
                version=release.version,
                created_at=datetime.now(UTC),
            )
            self._activation = self.connection.scalar(added.returning(activations.c.number))
            self._routing = Rerouting(before=before, after=release.id)

    def last_standing(self) -> PresetChange | None:
        """The latest graduation or demotion that has not been rolled back."""
        query = (
            select(changes)
            .filter_by(preset_id=self.preset.id, undone_at=None)
            .where(changes.c.kind != "rolled_back")
            .order_by(changes.c.number.desc())
            .limit(1)
        )
        row = self.connection.execute(query).first()
        return _change(row) if row else None

    def undo(self, change: PresetChange) -> None:
        """Withdraws its activation. One that somebody has made since stays in force."""
        now = datetime.now(UTC)
        undone = update(changes).filter_by(id=change.id).values(undone_at=now)
        activation = self.connection.scalar(undone.returning(changes.c.activation))
        if change.routing:
            slug = slug_of(change.routing.after)
            before = self._active(slug)
            withdrawn = update(activations).filter_by(number=activation, undone_at=None)
            self.connection.execute(withdrawn.values(undone_at=now))
            if (after := self._active(slug)) != before:
                self._routing = Rerouting(before=before, after=after)

    def record(self, variants: list[str], incumbent: str | None, **fields: Any) -> PresetChange:
        """Gives the preset these variants, and notes that, with any rerouting just made."""
        preset = self.preset
        change = PresetChange(
            id=new_id("change"),
            preset_id=preset.id,
            preset=preset.name,
            variants_before=preset.variants,
            variants_after=variants,
            incumbent_before=preset.incumbent,
            incumbent_after=incumbent,
            routing=self._routing,
            created_at=datetime.now(UTC),
            **fields,
        )
        self.preset = preset.model_copy(update={"variants": variants, "incumbent": incumbent})
        write_preset(self.connection, self.preset)
        self.connection.execute(
            insert(changes).values(
                id=change.id,
                workspace_id=self._workspace_id,
                preset_id=preset.id,
                kind=change.kind,
                body=change.model_dump_json(exclude_defaults=True),
                activation=self._activation,
                is_announced=False,
            )
        )
        self._routing = self._activation = None
        return change

    def _active(self, slug: str) -> str:
        lock(self.connection, f"releases of {self._workspace_id} {slug}")
        query = (
            select(activations.c.version)
            .filter_by(workspace_id=self._workspace_id, slug=slug, undone_at=None)
            .order_by(activations.c.number.desc())
            .limit(1)
        )
        return f"{slug}@{self.connection.scalar(query)}"


@contextmanager
def editing(database: Database, workspace_id: str, preset_id: str) -> Iterator[PresetEdit]:
    with database.write() as connection:
        yield PresetEdit(connection, workspace_id, preset_id)


def read_changes(
    database: Database, workspace_id: str, preset_id: str | None, start: int, limit: int
) -> list[PresetChange]:
    """Newest first. With no preset, those of all, deleted ones included."""
    query = select(changes).filter_by(workspace_id=workspace_id)
    if preset_id:
        query = query.filter_by(preset_id=preset_id)
    with database.read() as connection:
        page = query.order_by(changes.c.number.desc()).offset(start).limit(limit)
        return list(map(_change, connection.execute(page)))


def standing_demotions(database: Database, preset_id: str) -> list[PresetChange]:
    """Those not rolled back, newest first."""
    query = select(changes).filter_by(preset_id=preset_id, kind="demoted", undone_at=None)
    with database.read() as connection:
        return list(map(_change, connection.execute(query.order_by(changes.c.number.desc()))))


def unannounced(database: Database) -> list[tuple[str, PresetChange]]:
    """Each with its workspace's id."""
    query = select(changes).filter_by(is_announced=False).order_by(changes.c.number)
    with database.read() as connection:
        return [(row.workspace_id, _change(row)) for row in connection.execute(query)]


def mark_announced(database: Database, change: PresetChange) -> None:
    with database.write() as connection:
        connection.execute(update(changes).filter_by(id=change.id).values(is_announced=True))


def _change(row: Row[Any]) -> PresetChange:
    change = PresetChange.model_validate_json(row.body)
    return change.model_copy(update={"undone_at": row.undone_at})
