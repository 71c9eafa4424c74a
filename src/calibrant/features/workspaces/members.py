"""Users, and the workspaces that they belong to."""

from calibrant.domain.access import Member
from calibrant.errors import InputError, NotFoundError, choices_hint
from calibrant.features.workspaces.caller import Caller
from calibrant.store.invitations.queries import Invitations
from calibrant.store.workspaces import Workspace, all_workspaces


def default_user(workspace: Workspace) -> str:
    """Each workspace has its own, so that keys made with no user have no workspace in common."""
    return f"workspace:{workspace.name}"


def checked_user(name: str) -> str:
    if not name.strip() or not name.isprintable() or len(name) > 200:
        raise InputError("A user's name is 1 to 200 printable characters.", field="user")
    return name


def add_member(workspace: Workspace, user: str) -> Member:
    workspace.access.add_member(checked_user(user))
    return _find_member(workspace, user)


def remove_member(workspace: Workspace, user: str) -> Member:
    member = _find_member(workspace, user)
    workspace.access.remove_member(user)
    Invitations(workspace).revoke(user_name=user)
    # They have seen every link that they made, whoever it was for.
    Invitations(workspace).revoke(created_by=user)
    return member


def other_workspace(caller: Caller, reference: str) -> Workspace:
    """By name or id. To a remote caller, one that they do not belong to does not exist."""
    if reference in (caller.workspace.name, caller.workspace.id):
        return caller.workspace
    workspaces = all_workspaces(caller.workspace.database)
    found = workspaces.get(reference) or next(
        (each for each in workspaces.values() if each.id == reference), None
    )
    if found and (not caller.is_remote or _is_member(found, caller.user)):
        return found
    hint = (
        "The key's owner must be a member of it: see `calibrant members add`."
        if caller.is_remote
        else choices_hint(reference, workspaces)
    )
    raise NotFoundError(f"There is no workspace {reference!r}. {hint}", field="sourceWorkspace")


def _is_member(workspace: Workspace, user: str) -> bool:
    return any(member.user == user for member in workspace.access.members())


def _find_member(workspace: Workspace, user: str) -> Member:
    members = {member.user: member for member in workspace.access.members()}
    if user not in members:
        raise NotFoundError(
            f"{user!r} is not a member of {workspace.name!r}. {choices_hint(user, members)}",
            field="user",
        )
    return members[user]
