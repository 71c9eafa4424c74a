"""API keys: made at random, kept only as a hash, and checked on every request."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from calibrant.domain.access import SCOPES, ApiKey, Scope
from calibrant.domain.record import new_id
from calibrant.errors import ForbiddenError, NotFoundError, UnauthenticatedError
from calibrant.features.workspaces.members import checked_user, default_user
from calibrant.store.access import find_key
from calibrant.store.database import Database
from calibrant.store.invitations.queries import Invitations
from calibrant.store.workspaces import Workspace

KEY_PREFIX = "cal_"


class NewKey(ApiKey):
    key: str
    """Shown this once."""
    workspace: str


class Grant(NamedTuple):
    """What a key opens."""

    workspace: Workspace
    key: ApiKey

    def require(self, scope: Scope) -> None:
        if scope not in self.key.scopes:
            raise ForbiddenError(
                f"This key lacks the scope {scope}. "
                f"Ask for one made with `calibrant keys create --scope {scope}`."
            )


def create_key(
    workspace: Workspace, scopes: Collection[Scope] = SCOPES, user: str | None = None
) -> NewKey:
    secret = KEY_PREFIX + secrets.token_hex(24)
    key = NewKey(
        id=new_id("key"),
        key=secret,
        workspace=workspace.name,
        user=default_user(workspace) if user is None else checked_user(user),
        scopes=[scope for scope in SCOPES if scope in scopes],
        last_characters=secret[-4:],
        created_at=datetime.now(UTC),
    )
    workspace.access.add_key(key, secret_digest(secret))
    return key


def revoke_key(workspace: Workspace, reference: str) -> ApiKey:
    """By its id or, for one that was found lying about, by the key itself."""
    found = find_key(workspace.database, secret_digest(reference))
    key_id = found.key.id if found else reference
    if key_id not in {key.id for key in workspace.access.api_keys()}:
        raise NotFoundError(
            f"The workspace {workspace.name!r} has no such key. "
            "`calibrant keys list --workspace NAME` shows the ids.",
            field="key",
        )
    workspace.access.revoke_key(key_id)
    Invitations(workspace).revoke(key_id=key_id)
    return next(key for key in workspace.access.api_keys() if key.id == key_id)


def authenticate(database: Database, secret: str) -> Grant:
    found = find_key(database, secret_digest(secret))
    if found is None or found.key.revoked_at is not None:
        raise UnauthenticatedError(
            "The API key is unknown, or was revoked. `calibrant keys create` makes one."
        )
    return Grant(Workspace(database, found.workspace_id, found.workspace_name), found.key)


def secret_digest(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()
