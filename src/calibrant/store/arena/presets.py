"""Presets."""

from collections.abc import Callable

from sqlalchemy import Connection, delete, or_, select, update

from calibrant.domain.arena import Preset
from calibrant.errors import ConflictError, NotFoundError
from calibrant.store.arena.tables import presets
from calibrant.store.database import Database, upsert_into
from calibrant.store.names import check_name


class Presets:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id
        self._bodies = select(presets.c.body).filter_by(workspace_id=workspace_id)

    def all(self) -> list[Preset]:
        with self._database.read() as connection:
            bodies = connection.scalars(self._bodies.order_by(presets.c.name))
            return list(map(Preset.model_validate_json, bodies))

    def find(self, name_or_id: str) -> Preset | None:
        named = or_(presets.c.id == name_or_id, presets.c.name == name_or_id)
        with self._database.read() as connection:
            body = connection.scalar(self._bodies.where(named))
        return Preset.model_validate_json(body) if body else None

    def add(self, preset: Preset) -> None:
        check_name(preset.name, "preset")
        with self._database.write() as connection:
            added = upsert_into(connection, presets).values(
                id=preset.id,
                workspace_id=self._workspace_id,
                name=preset.name,
                body=_dump(preset),
            )
            if connection.scalar(added.on_conflict_do_nothing().returning(presets.c.id)) is None:
                raise ConflictError(
                    f"A preset called {preset.name!r} already exists. "
                    "Choose another name, or edit that preset.",
                    field="name",
                )

    def change(self, preset_id: str, edit: Callable[[Preset], Preset]) -> Preset:
        """`edit` is given the preset as it is now, and nobody else changes it meanwhile."""
        with self._database.write() as connection:
            changed = edit(lock_preset(connection, preset_id))
            write_preset(connection, changed)
        return changed

    def delete(self, preset: Preset) -> None:
        with self._database.write() as connection:
            connection.execute(
                delete(presets).filter_by(id=preset.id, workspace_id=self._workspace_id)
            )


def lock_preset(connection: Connection, preset_id: str) -> Preset:
    """The preset as it is now, held until the transaction ends."""
    # FOR NO KEY UPDATE: impressions can still be added to it.
    query = select(presets.c.body).filter_by(id=preset_id).with_for_update(key_share=True)
    if (body := connection.scalar(query)) is None:
        raise NotFoundError("The preset has just been deleted.", field="preset")
    return Preset.model_validate_json(body)


def write_preset(connection: Connection, preset: Preset) -> None:
    """Whatever stopped its judging may have been mended, so that is tried again."""
    connection.execute(
        update(presets)
        .filter_by(id=preset.id)
        .values(body=_dump(preset), judging_stop_reason=None, judging_resumes_at=None)
    )


def _dump(preset: Preset) -> str:
    return preset.model_dump_json(exclude_defaults=True)
