"""Making, finding, activating and rolling back releases."""

import re

from calibrant.domain.release import Release, Setup, slug_of
from calibrant.domain.system import RecordedSpec, SystemSpec
from calibrant.errors import ConflictError, InputError, NotFoundError, choices_hint
from calibrant.features.releases.setups import has_other_code, pin_down
from calibrant.features.workspaces.boundary import check_system
from calibrant.features.workspaces.caller import Caller
from calibrant.store.workspaces import Workspace


def release_of(workspace: Workspace, slug: str, setup: Setup) -> Release | None:
    """Made now if it is new. Recorded answers have none, since they cannot be asked again."""
    return None if isinstance(setup.spec, RecordedSpec) else workspace.releases.put(slug, setup)


def release_system(caller: Caller, slug: str, system: SystemSpec | str) -> Release:
    """`system` is a spec, or the name of one in `calibrant.toml`."""
    if not isinstance(system, str):
        check_system(caller, system, "system")
    elif system in caller.project.systems:
        system = caller.project.systems[system]
    else:
        hint = choices_hint(system, caller.project.systems)
        raise InputError(f"calibrant.toml has no system {system!r}. {hint}", field="system")
    setup = pin_down(caller, system, caller.project.models, caller.folder)
    if (release := release_of(caller.workspace, slug, setup)) is None:
        raise InputError("Recorded answers cannot be released.", field="system")
    return release


def find_release(workspace: Workspace, reference: str) -> Release:
    """`slug@version`, or a slug alone for its active release."""
    releases, slug = workspace.releases, slug_of(reference)
    release = releases.find(reference)
    if release is None and (version := re.fullmatch(r".*@([1-9][0-9]{0,8})", reference, re.S)):
        release = releases.find(slug, int(version[1]))
    if release:
        return release
    known = [each.id for each in releases.all(slug)] or {each.slug for each in releases.all()}
    hint = choices_hint(reference, known) if known else "Running a suite makes the first."
    raise NotFoundError(f"There is no release {reference!r}. {hint}", field="release")


def find_usable_release(workspace: Workspace, reference: str) -> Release:
    """Calibrant keeps a release's documents, but not a user's code."""
    release = find_release(workspace, reference)
    if has_other_code(release.setup):
        raise ConflictError(
            f"The code behind {release.id} has changed since it was released, so it would not be "
            "that release that answers. Check out the earlier code, or release today's with "
            "`calibrant releases create SUITE --activate`.",
            field="release",
        )
    return release


def only_slug(workspace: Workspace) -> str:
    slugs = sorted({release.slug for release in workspace.releases.all()})
    if len(slugs) != 1:
        raise NotFoundError(
            f"Name the system to ask: one of {', '.join(slugs)}."
            if slugs
            else "There is no release yet. Run a suite, or `calibrant releases create SUITE`.",
            field="release",
        )
    return slugs[0]


def activate(workspace: Workspace, reference: str) -> Release:
    release = find_usable_release(workspace, reference)
    workspace.releases.activate(release)
    return find_release(workspace, release.id)


def roll_back(workspace: Workspace, slug: str) -> Release:
    """Back to the release that was active before. Done again, it goes further back."""
    named = find_release(workspace, slug)
    if not named.is_active:
        raise ConflictError(
            f"{named.id} is not active. To make it so: `calibrant releases activate {named.id}`."
        )
    if not workspace.releases.roll_back(named.slug):
        raise ConflictError(
            f"No release was active before {named.id}: there is none to go back to."
        )
    return find_release(workspace, named.slug)
