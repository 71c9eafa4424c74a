"""A workspace's signing key, which is made on first use and kept sealed."""

from calibrant.crypto.signing import PrivateKey
from calibrant.domain.trust import SigningKey
from calibrant.features.workspaces.sealing import sealer
from calibrant.store.trust.keys import SigningKeys
from calibrant.store.workspaces import Workspace


def public_keys(workspace: Workspace) -> list[SigningKey]:
    return SigningKeys(workspace.database, workspace.id).all()


def current_key(workspace: Workspace) -> SigningKey:
    while not (in_use := [key for key in public_keys(workspace) if key.retired_at is None]):
        _add(workspace, replacing=False)
    return in_use[0]


def rotate_key(workspace: Workspace) -> SigningKey:
    _add(workspace, replacing=True)
    return current_key(workspace)


def private_key(workspace: Workspace) -> PrivateKey:
    while (sealed := SigningKeys(workspace.database, workspace.id).sealed()) is None:
        _add(workspace, replacing=False)
    return PrivateKey(sealer().open(sealed, _context(workspace)))


def _add(workspace: Workspace, *, replacing: bool) -> None:
    key = PrivateKey()
    sealed = sealer().seal(key.secret, _context(workspace))
    keys = SigningKeys(workspace.database, workspace.id)
    keys.add(key.public.id, key.public.pem, sealed, replacing=replacing)


def _context(workspace: Workspace) -> str:
    return f"signing key of {workspace.id}"
