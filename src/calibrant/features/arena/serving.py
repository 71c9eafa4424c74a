"""Which release answers an application. It is looked up for each question, and so never stale."""

from calibrant.domain.release import slug_of
from calibrant.errors import InputError, NotFoundError, choices_hint
from calibrant.files.remarks import excerpt
from calibrant.store.arena.serving import active_release_ids, has_release
from calibrant.store.workspaces import Workspace

DEFAULT_MODEL = "default"


def served_models(workspace: Workspace) -> dict[str, str]:
    """The release behind each name: a system's, a preset's, and where it is clear, `default`.

    A preset follows its incumbent's system, which a graduation may change.
    """
    by_slug = active_release_ids(workspace)
    by_preset = {
        preset.name: by_slug[slug_of(preset.incumbent)]
        for preset in workspace.presets.all()
        if preset.incumbent
    }
    favourites = set(by_preset.values() or by_slug.values())
    default = {DEFAULT_MODEL: favourites.pop()} if len(favourites) == 1 else {}
    return default | by_preset | by_slug


def served_release_id(workspace: Workspace, model: str | None) -> str:
    """`model` may also be a `slug@version`, which then answers whether or not it is active."""
    served, name = served_models(workspace), model or DEFAULT_MODEL
    if name in served:
        return served[name]
    if has_release(workspace, name):
        return name
    if not served:
        hint = "There is no release yet. Run a suite, or `calibrant releases create SUITE`."
        raise NotFoundError(hint, field="model")
    if name == DEFAULT_MODEL:
        raise InputError(
            f"Several systems could answer. Set `model` to one of: {', '.join(sorted(served))}.",
            field="model",
        )
    raise NotFoundError(
        f"No system or preset is called {excerpt(name)}. {choices_hint(name[:200], served)}",
        field="model",
    )
