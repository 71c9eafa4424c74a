"""Making a release the incumbent of a preset, once it has beaten the one that is."""

from collections.abc import Sequence
from typing import Literal

from calibrant.domain.arena import Preset
from calibrant.domain.findings import Gate
from calibrant.domain.graduation import Graduation, LiveRecord, PresetChange
from calibrant.domain.release import Release
from calibrant.errors import ConflictError, InputError
from calibrant.features.arena.changes import announce_changes
from calibrant.features.arena.demoting import current_tally, is_shown_worse, live_record
from calibrant.features.arena.presets import require_room
from calibrant.features.arena.weighing import Contest
from calibrant.features.releases.versions import find_release, find_usable_release
from calibrant.features.runs.options import CallOptions
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.workspaces.caller import Caller
from calibrant.store.graduation.changes import editing, standing_demotions
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace


class GraduationTerms(Gate):
    release: str | None = None
    """By default, the best of those that were last run together."""
    mode: Literal["dry-run", "apply"] = "dry-run"
    allow_uncalibrated: bool = False
    """Go by the judge though people have not checked it. The audit record says so."""


def graduate(
    caller: Caller,
    preset: Preset,
    suite: LoadedSuite,
    terms: GraduationTerms,
    options: CallOptions,
    unlisted: Sequence[StoredRun] = (),
) -> Graduation:
    """On the runs that the suite already has. A release that is not eligible changes nothing."""
    workspace = caller.workspace
    if (incumbent := preset.incumbent) is None:
        raise InputError(
            f"The preset {preset.name!r} has no variants, so no incumbent to beat. Give it some.",
            field="preset",
        )
    contest = Contest(caller, suite, incumbent, unlisted)
    candidate = find_usable_release(workspace, terms.release or contest.best_release())
    if candidate.id == incumbent:
        raise ConflictError(f"{incumbent} is already the incumbent.", field="release")
    evidence, reasons, notes = contest.weigh(
        candidate.id, terms, options, allow_uncalibrated=terms.allow_uncalibrated
    )
    if (active := find_release(workspace, candidate.slug).id) not in (incumbent, candidate.id):
        notes.append(f"It would replace {active} as the active release, unmeasured against it.")
    live = _live_record(workspace, preset, candidate.id, incumbent)
    if is_shown_worse(live):
        reasons.append(
            f"People picked {incumbent} over it, {live.losses:,} times to {live.wins:,}."
        )
    graduation = Graduation(
        preset=preset.name,
        release=candidate.id,
        incumbent=incumbent,
        eligible=not reasons,
        reasons=reasons,
        notes=notes,
        evidence=evidence,
        live=live if live.wins or live.losses else None,
    )
    if not (terms.mode == "apply" and graduation.eligible):
        return graduation
    change = _apply(caller, preset, candidate, graduation)
    return graduation.model_copy(update={"applied": True, "change": change})


def _apply(
    caller: Caller, preset: Preset, release: Release, graduation: Graduation
) -> PresetChange:
    """The old incumbent stays as a variant, so that live picks can still prove it the better."""
    workspace = caller.workspace
    with editing(workspace.database, workspace.id, preset.id) as edit:
        if edit.preset.incumbent != graduation.incumbent:
            raise ConflictError(
                f"The incumbent has just changed to {edit.preset.incumbent}. Ask again.",
                field="preset",
            )
        variants = list(dict.fromkeys([*edit.preset.variants, release.id]))
        require_room(preset, variants)
        edit.activate(release)
        change = edit.record(
            variants,
            release.id,
            kind="graduated",
            variant=release.id,
            evidence=graduation.evidence,
            live=graduation.live,
            changed_by=caller.user,
        )
    announce_changes(workspace.database)
    return change


def _live_record(workspace: Workspace, preset: Preset, release: str, incumbent: str) -> LiveRecord:
    """A demotion clears the tally, but holds until the release is put back in the preset."""
    if release not in preset.variants:
        for change in standing_demotions(workspace.database, preset.id):
            if change.live and (change.variant, change.live.rival) == (release, incumbent):
                return change.live
    return live_record(current_tally(workspace, preset), preset, release, incumbent)
