"""Making, finding and changing presets."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from calibrant.domain.arena import MOST_VARIANTS, Preset, PresetSettings
from calibrant.domain.record import new_id
from calibrant.errors import CalibrantError, ConflictError, InputError, NotFoundError, choices_hint
from calibrant.features.releases.versions import find_release, find_usable_release
from calibrant.features.suites.loading import find_suite
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.files.validation import explain
from calibrant.store.workspaces import Workspace


def find_preset(workspace: Workspace, reference: str | None) -> Preset:
    """By name or id. Where the workspace has one preset, it need not be named."""
    if reference is not None and (preset := workspace.presets.find(reference)):
        return preset
    known = {preset.name: preset for preset in workspace.presets.all()}
    if reference is None and len(known) == 1:
        return next(iter(known.values()))
    if not known:
        hint = "Make one with `calibrant arena presets create NAME RELEASE RELEASE`."
    elif reference is None:
        raise InputError(f"Name the preset: one of {', '.join(known)}.", field="preset")
    else:
        hint = choices_hint(reference, known)
    absent = "no preset yet" if reference is None else f"no preset {reference!r}"
    raise NotFoundError(f"There is {absent}. {hint}", field="preset")


def create_preset(
    caller: Caller,
    name: str,
    variants: Sequence[str] = (),
    incumbent: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Preset:
    """The incumbent is by default the first variant that is active, or else the first."""
    workspace = caller.workspace
    pinned = _pinned(workspace, variants)
    preset = Preset(
        id=new_id("preset"),
        name=name,
        variants=pinned,
        incumbent=_incumbent(workspace, pinned, incumbent),
        created_at=datetime.now(UTC),
    )
    preset = _changed(preset, _checked(caller, settings or {}))
    workspace.presets.add(preset)
    return preset


def edit_preset(
    caller: Caller,
    reference: str,
    variants: Sequence[str] | None = None,
    incumbent: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Preset:
    workspace = caller.workspace
    preset = find_preset(workspace, reference)
    changes = _checked(caller, settings or {})
    if variants is not None and preset.variants and not variants:
        raise InputError("A preset keeps at least one variant.", field="variants")
    if variants is not None or incumbent is not None:
        pinned = preset.variants if variants is None else _pinned(workspace, variants)
        standing = preset.incumbent if preset.incumbent in pinned else None
        chosen = _incumbent(workspace, pinned, incumbent or standing)
        changes |= {"variants": pinned, "incumbent": chosen}
    return workspace.presets.change(preset.id, lambda current: _changed(current, changes))


def _pinned(workspace: Workspace, references: Sequence[str]) -> list[str]:
    """A slug alone stands for the release that is active now."""
    if len(references) > MOST_VARIANTS:
        raise InputError(f"A preset has at most {MOST_VARIANTS} variants.", field="variants")
    pinned: list[str] = []
    for reference in references:
        try:
            release = find_usable_release(workspace, reference)
        except CalibrantError as error:
            error.field = "variants"
            raise
        if release.id in pinned:
            raise InputError(f"{release.id} is named twice. Keep one.", field="variants")
        pinned.append(release.id)
    return pinned


def _incumbent(workspace: Workspace, variants: Sequence[str], reference: str | None) -> str | None:
    if reference is None:
        active = [each for each in variants if find_release(workspace, each).is_active]
        return next(iter(active or variants), None)
    chosen = find_release(workspace, reference).id
    if chosen not in variants:
        raise InputError(
            f"The incumbent {chosen} is not a variant. {choices_hint(chosen, variants)}",
            field="incumbent",
        )
    return chosen


def _checked(caller: Caller, settings: Mapping[str, Any]) -> dict[str, Any]:
    changes = {name: settings[name] for name in PresetSettings.model_fields if name in settings}
    suite = find_suite(caller.workspace, changes["suite"]) if changes.get("suite") else None
    if suite:
        changes["suite"] = suite.id  # Which, unlike its name, never changes.
    check_alias(caller, changes.get("judge"), "judge", suite.spec.models if suite else ())
    return changes


def _changed(preset: Preset, changes: Mapping[str, Any]) -> Preset:
    try:
        return Preset.model_validate({**dict(preset), **changes})
    except ValidationError as error:
        raise explain(error, f"preset {preset.name!r}") from None


def require_room(preset: Preset, variants: list[str]) -> None:
    if len(variants) > MOST_VARIANTS:
        raise ConflictError(
            f"The preset {preset.name!r} has {MOST_VARIANTS} variants, the most allowed. "
            "Take one out first.",
            field="preset",
        )
