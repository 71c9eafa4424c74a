"""Sign-in links to the web app: made at random, kept only as a hash, and good for a while."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from calibrant.domain.invitation import Invitation, Role, includes
from calibrant.domain.record import new_id
from calibrant.errors import ForbiddenError, InputError, NotFoundError, UnauthenticatedError
from calibrant.features.workspaces.caller import LOCAL_USER, Caller
from calibrant.features.workspaces.keys import secret_digest
from calibrant.features.workspaces.members import checked_user
from calibrant.store.database import Database
from calibrant.store.invitations.queries import (
    Invitations,
    SignIn,
    begin_sign_in,
    end_sign_in,
    find_sign_in,
)
from calibrant.store.workspaces import Workspace

DEFAULT_DAYS = 30
SIGN_IN_PATH = "/sign-in"
_PRINTED_LINK_LIFE = timedelta(hours=1)


class NewInvitation(Invitation):
    path: str
    """Put after the server's address, this is the link. It is shown this once."""


@dataclass
class Visitor(Caller):
    """A caller who is signed in to the web app."""

    role: Role = "rater"


def invite(
    caller: Caller, user: str, role: Role, days: float = DEFAULT_DAYS, suite_id: str | None = None
) -> NewInvitation:
    _check_may_manage(caller, role)
    if suite_id is not None and role != "rater":
        raise InputError(
            f"Only a rater can be kept to one suite: the role {role} reads them all.", field="suite"
        )
    return _add(caller, checked_user(user.strip()), role, days, suite_id=suite_id)


def invite_operator(workspace: Workspace) -> NewInvitation:
    """The link that a server prints. What is printed may be kept, so it works once, and soon."""
    once_until = datetime.now(UTC) + _PRINTED_LINK_LIFE
    return _add(Caller(workspace), LOCAL_USER, "admin", DEFAULT_DAYS, once_until=once_until)


def revoke_invitation(caller: Caller, invitation_id: str) -> Invitation:
    invitations = Invitations(caller.workspace)
    found = invitations.latest(1, id=invitation_id)
    if not found:
        raise NotFoundError(
            "This workspace has no such invitation. `calibrant invitations list` shows the ids.",
            field="invitation",
        )
    _check_may_manage(caller, found[0].role)
    invitations.revoke(id=invitation_id)
    return invitations.latest(1, id=invitation_id)[0]


def sign_in(database: Database, token: str) -> str:
    """Trades a link's token for the secret that the browser keeps."""
    secret = secrets.token_urlsafe(32)
    if not begin_sign_in(database, secret_digest(token), secret_digest(secret)):
        raise UnauthenticatedError(
            "This link no longer works: it has expired, was used up or was withdrawn. "
            "Ask whoever sent it for a new one."
        )
    return secret


def signed_in(database: Database, secret: str) -> SignIn | None:
    found = find_sign_in(database, secret_digest(secret))
    return found if found and found.invitation.status == "open" else None


def sign_out(database: Database, secret: str) -> None:
    end_sign_in(database, secret_digest(secret))


def _add(
    caller: Caller,
    user: str,
    role: Role,
    days: float,
    *,
    suite_id: str | None = None,
    once_until: datetime | None = None,
) -> NewInvitation:
    token, now = secrets.token_hex(24), datetime.now(UTC)
    invitation = NewInvitation(
        id=new_id("inv"),
        # A browser does not send what follows `#`, so no proxy can log it.
        path=f"{SIGN_IN_PATH}#{token}",
        user=user,
        role=role,
        suite_id=suite_id,
        status="open",
        created_by=caller.user,
        created_at=now,
        expires_at=now + timedelta(days=days),
    )
    Invitations(caller.workspace).add(invitation, secret_digest(token), caller.key_id, once_until)
    return invitation


def _check_may_manage(caller: Caller, role: Role) -> None:
    """Otherwise a key could reach, by way of the web app, what its scopes do not allow."""
    is_admin = caller.role == "admin" if isinstance(caller, Visitor) else not caller.is_remote
    if includes(role, "editor") and not is_admin:
        raise ForbiddenError(
            f"An API key manages raters and viewers only. For an {role}, use the People page, "
            "or `calibrant invitations` on the server's own machine.",
            field="role",
        )
