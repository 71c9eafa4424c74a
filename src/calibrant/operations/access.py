"""Operations on keys and members. They have no route, so that no key can make itself another."""

from pydantic import Field

from calibrant.domain.access import SCOPES, ApiKey, Member, Scope
from calibrant.domain.record import Record
from calibrant.features.workspaces import keys, members
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.keys import NewKey
from calibrant.operations.operation import Nothing, operation


class CreateKey(Record):
    scopes: list[Scope] = Field(default_factory=lambda: list(SCOPES), min_length=1)
    user: str | None = None


class RevokeKey(Record):
    key: str
    """Its id, or the key itself."""


class MemberRequest(Record):
    user: str


class KeyList(Record):
    keys: list[ApiKey]


class MemberList(Record):
    members: list[Member]


@operation(None, "write", tool=False)
def create_key(caller: Caller, request: CreateKey) -> NewKey:
    """Make an API key. Its owner becomes a member of the workspace."""
    return keys.create_key(caller.workspace, request.scopes, request.user)


@operation(None, "read", tool=False)
def list_keys(caller: Caller, request: Nothing) -> KeyList:
    """List the workspace's keys, oldest first."""
    return KeyList(keys=caller.workspace.access.api_keys())


@operation(None, "destroy", tool=False)
def revoke_key(caller: Caller, request: RevokeKey) -> ApiKey:
    """Make a key useless from the next request on, with the sign-in links that it made."""
    return keys.revoke_key(caller.workspace, request.key)


@operation(None, "write", tool=False)
def add_member(caller: Caller, request: MemberRequest) -> Member:
    """Let a user copy this workspace's suites, with a key to another."""
    return members.add_member(caller.workspace, request.user)


@operation(None, "read", tool=False)
def list_members(caller: Caller, request: Nothing) -> MemberList:
    """List the workspace's members."""
    return MemberList(members=caller.workspace.access.members())


@operation(None, "destroy", tool=False)
def remove_member(caller: Caller, request: MemberRequest) -> Member:
    """Take a user out of the workspace, and revoke their keys and the links of or by them."""
    return members.remove_member(caller.workspace, request.user)
