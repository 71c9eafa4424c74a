"""Operations on sign-in links to the web app."""

from pydantic import Field

from calibrant.domain.invitation import Invitation, Role
from calibrant.domain.record import Record
from calibrant.features.calibration.scope import suite_named
from calibrant.features.workspaces import invitations
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.invitations import NewInvitation
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest
from calibrant.store.invitations.queries import Invitations


class CreateInvitation(Record):
    user: str
    """Whom it is for. Their ratings carry this name."""
    role: Role = "rater"
    suite: str | None = None
    """For a rater: the only suite, or graded table, that they may see and rate."""
    days: float = Field(invitations.DEFAULT_DAYS, gt=0, le=365)
    """How long it lasts."""


class InvitationRequest(Record):
    invitation: str


class InvitationList(Page):
    invitations: list[Invitation]


# No tool: its reply is a credential, which does not belong in a model's context.
@operation("POST invitations", "write", tool=False)
def create_invitation(caller: Caller, request: CreateInvitation) -> NewInvitation:
    """Make a link that signs one person in to the web app."""
    suite_id = None if request.suite is None else suite_named(caller.workspace, request.suite)
    return invitations.invite(caller, request.user, request.role, request.days, suite_id)


@operation("GET invitations", "read")
def list_invitations(caller: Caller, request: PageRequest) -> InvitationList:
    """List who has been invited to the web app, newest first."""
    latest = Invitations(caller.workspace).latest(request.limit + 1, request.start)
    page, next_start = request.take(latest)
    return InvitationList(invitations=page, next_start=next_start)


@operation("DELETE invitations/{invitation}", "destroy")
def revoke_invitation(caller: Caller, request: InvitationRequest) -> Invitation:
    """Make a link useless, and sign out whoever came in by it. Their ratings stay."""
    return invitations.revoke_invitation(caller, request.invitation)
