"""Who may use the web app, and for what."""

from datetime import UTC, datetime
from typing import Literal, get_args

from calibrant.domain.record import Record

Role = Literal["rater", "viewer", "editor", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""

InvitationStatus = Literal["open", "expired", "revoked"]


def includes(role: Role, needed: Role) -> bool:
    return ROLES.index(role) >= ROLES.index(needed)


class Invitation(Record):
    """What is known of a sign-in link. The link itself is not kept."""

    id: str
    user: str
    """Whoever follows the link works under this name."""
    role: Role
    suite_id: str | None = None
    """The only suite that this rater works on; of a graded table, its name."""
    status: InvitationStatus
    created_by: str
    created_at: datetime
    expires_at: datetime
    """The link stops working then, and whoever came in by it is signed out."""
    used_at: datetime | None = None
    """When someone last signed in by it."""
    revoked_at: datetime | None = None


def status_at_present(expires_at: datetime, revoked_at: datetime | None) -> InvitationStatus:
    if revoked_at:
        return "revoked"
    return "open" if datetime.now(UTC) < expires_at else "expired"
