"""Telling webhooks of changes to presets, and rolling those changes back."""

from typing import cast

from calibrant.domain.arena import Preset
from calibrant.domain.graduation import PresetChange
from calibrant.domain.webhook import EventType
from calibrant.errors import ConflictError
from calibrant.features.arena.presets import require_room
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.webhooks import emit
from calibrant.store.database import Database
from calibrant.store.graduation.changes import editing, mark_announced, unannounced
from calibrant.store.workspaces import workspace_by_id


def announce_changes(database: Database) -> None:
    """Also a chore, for a process that died between making a change and telling of it."""
    for workspace_id, change in unannounced(database):
        data = change.model_dump(mode="json", exclude={"id", "kind", "created_at", "undone_at"})
        emit(
            workspace_by_id(database, workspace_id),
            cast(EventType, f"arena.{change.kind}"),
            {"changeId": change.id, **data},
            occasion=change.id,
            at=change.created_at,
        )
        mark_announced(database, change)


def roll_back(caller: Caller, preset: Preset, change_id: str | None = None) -> PresetChange:
    """Undo the latest graduation or demotion that stands. Edits made since are kept.

    With `change_id`, only if it is that one, so that asking twice does not undo two.
    """
    workspace = caller.workspace
    with editing(workspace.database, workspace.id, preset.id) as edit:
        if (last := edit.last_standing()) is None:
            raise ConflictError(
                f"The preset {preset.name!r} has no graduation or demotion left to roll back.",
                field="preset",
            )
        if change_id not in (None, last.id):
            raise ConflictError(
                f"The latest change that stands is {last.id} ({last.variant} {last.kind}), not "
                f"{change_id}. Changes are rolled back newest first.",
                field="change",
            )
        edit.undo(last)
        change = edit.record(
            *_without(last, edit.preset),
            kind="rolled_back",
            variant=last.variant,
            undoes=last.id,
            changed_by=caller.user,
        )
    announce_changes(workspace.database)
    return change


def _without(change: PresetChange, preset: Preset) -> tuple[list[str], str | None]:
    """The variants and the incumbent that the preset would have, but for that change."""
    before, after = change.variants_before, change.variants_after
    is_still_in_force = preset.incumbent == change.incumbent_after
    incumbent = change.incumbent_before if is_still_in_force else preset.incumbent
    wanted = set(preset.variants) - (set(after) - set(before)) | (set(before) - set(after))
    variants = [
        each
        for each in dict.fromkeys([*before, *preset.variants])
        if each in wanted or each == incumbent
    ]
    require_room(preset, variants)
    return variants, incumbent
