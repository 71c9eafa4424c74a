"""Putting a loop's result to work."""

from pathlib import Path
from typing import Any

from calibrant.domain.autofix import AutoFixLoop
from calibrant.domain.release import Release
from calibrant.errors import ConflictError
from calibrant.features.autofix.patches import edits_of
from calibrant.features.autofix.view import view_of
from calibrant.features.releases.versions import activate
from calibrant.features.tuning.writing import write_back
from calibrant.files.suite_file import read_suite
from calibrant.store.tasks import StoredTask
from calibrant.store.workspaces import Workspace


def apply_result(workspace: Workspace, stored: StoredTask) -> Release:
    return activate(workspace, _measured_release(view_of(workspace, stored)))


def write_result(loop: AutoFixLoop, path: Path) -> dict[str, Any]:
    """Put the kept patches in a suite file. Gives the settings that changed."""
    _measured_release(loop)
    kept = [patch for patch in loop.patches if patch.id in loop.kept]
    settings: dict[str, Any] = {}
    if loop.prompt != loop.original_prompt:
        settings["prompt"] = loop.prompt
    spec = read_suite(path).spec.systems.get(loop.system)
    exclusions, rewrites = edits_of([patch for patch in kept if patch.kind != "prompt-edit"])
    for key, new in (("exclusions", exclusions), ("patches", rewrites)):
        present = getattr(spec, key, [])
        if missing := [edit for edit in new if edit not in present]:
            settings[key] = [edit.model_dump(mode="json") for edit in (*present, *missing)]
    return write_back(path, loop.system, settings)


def can_be_applied(loop: AutoFixLoop) -> bool:
    return not (loop.is_applied or _obstacle(loop))


def _measured_release(loop: AutoFixLoop) -> str:
    if obstacle := _obstacle(loop):
        raise ConflictError(obstacle)
    assert loop.release
    return loop.release


def _obstacle(loop: AutoFixLoop) -> str | None:
    if loop.release is None:
        return f"{loop.id} has kept no patch, so there is nothing to apply."
    anyway = f"To use it all the same: `calibrant releases activate {loop.release}`."
    if loop.held_out is None or loop.held_out.gain is None:
        unmeasured = "has not been measured on the held-out tests"
        return f"{loop.id} is {loop.status}, and {unmeasured}. {anyway}"
    if loop.held_out.has_fallen:
        return f"{loop.release} scored lower on the held-out tests. {anyway}"
    return None
