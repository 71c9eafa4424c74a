"""What serving asks about releases on every request, without reading their setups."""

from sqlalchemy import bindparam, func, select

from calibrant.store.tables import activations, releases
from calibrant.store.workspaces import Workspace

_standing = activations.alias()
_in_force = select(activations.c.slug, activations.c.version).where(
    activations.c.number.in_(
        select(func.max(_standing.c.number))
        .filter_by(workspace_id=bindparam("workspace_id"), undone_at=None)
        .group_by(_standing.c.slug)
    )
)


def active_release_ids(workspace: Workspace) -> dict[str, str]:
    """By slug."""
    with workspace.database.read() as connection:
        rows = connection.execute(_in_force, {"workspace_id": workspace.id})
        return {slug: f"{slug}@{version}" for slug, version in rows}


def has_release(workspace: Workspace, release_id: str) -> bool:
    slug, _, version = release_id.rpartition("@")
    versions = select(releases.c.version).filter_by(workspace_id=workspace.id, slug=slug)
    with workspace.database.read() as connection:
        return version in map(str, connection.scalars(versions))
