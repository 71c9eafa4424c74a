"""A workspace's invitations, and finding one by what a browser presents."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Row, delete, insert, select, update

from calibrant.domain.invitation import Invitation, status_at_present
from calibrant.store.database import Database
from calibrant.store.invitations.tables import invitations, sign_ins
from calibrant.store.tables import workspaces
from calibrant.store.workspaces import Workspace


class Invitations:
    def __init__(self, workspace: Workspace) -> None:
        self._database = workspace.database
        self._owner = {"workspace_id": workspace.id}

    def add(
        self, invitation: Invitation, digest: str, key_id: str | None, once_until: datetime | None
    ) -> None:
        kept = {"id", "role", "suite_id", "created_by", "created_at", "expires_at"}
        row = {name: getattr(invitation, name) for name in kept}
        row |= {"user_name": invitation.user, "digest": digest}
        row |= {"key_id": key_id, "once_until": once_until}
        never_used = invitations.c.used_at.is_(None) & (invitations.c.once_until < _now())
        with self._database.write() as connection:
            # A server prints a link each time that it starts; these would pile up.
            connection.execute(delete(invitations).filter_by(**self._owner).where(never_used))
            connection.execute(insert(invitations).values(**self._owner, **row))

    def latest(self, limit: int, skip: int = 0, **which: str) -> list[Invitation]:
        query = select(invitations).filter_by(**self._owner, **which)
        query = query.order_by(invitations.c.created_at.desc()).limit(limit).offset(skip)
        with self._database.read() as connection:
            return list(map(_invitation, connection.execute(query)))

    def revoke(self, **which: str) -> None:
        live = update(invitations).filter_by(**self._owner, **which, revoked_at=None)
        with self._database.write() as connection:
            connection.execute(live.values(revoked_at=_now()))


class SignIn(NamedTuple):
    """What a browser's cookie opens."""

    workspace: Workspace
    invitation: Invitation


def begin_sign_in(database: Database, link_digest: str, cookie_digest: str) -> bool:
    """False if the link does not work. Of two who race for a link that works once, one wins."""
    now, columns = _now(), invitations.c
    use = update(invitations).filter_by(digest=link_digest, revoked_at=None)
    use = use.where(
        columns.expires_at > now,
        columns.once_until.is_(None) | (columns.used_at.is_(None) & (columns.once_until > now)),
    )
    with database.write() as connection:
        used = connection.scalar(use.values(used_at=now).returning(columns.id))
        if used:
            connection.execute(insert(sign_ins).values(digest=cookie_digest, invitation_id=used))
    return used is not None


def find_sign_in(database: Database, cookie_digest: str) -> SignIn | None:
    query = (
        select(invitations, workspaces.c.name.label("workspace_name"))
        .select_from(sign_ins.join(invitations).join(workspaces))
        .where(sign_ins.c.digest == cookie_digest)
    )
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        return None
    return SignIn(Workspace(database, row.workspace_id, row.workspace_name), _invitation(row))


def end_sign_in(database: Database, cookie_digest: str) -> None:
    with database.write() as connection:
        connection.execute(delete(sign_ins).filter_by(digest=cookie_digest))


def _invitation(row: Row[Any]) -> Invitation:
    is_waiting = row.once_until is not None and row.used_at is None
    expires_at = row.once_until if is_waiting else row.expires_at
    return Invitation(
        id=row.id,
        user=row.user_name,
        role=row.role,
        suite_id=row.suite_id,
        status=status_at_present(expires_at, row.revoked_at),
        created_by=row.created_by,
        created_at=row.created_at,
        expires_at=expires_at,
        used_at=row.used_at,
        revoked_at=row.revoked_at,
    )


def _now() -> datetime:
    return datetime.now(UTC)
