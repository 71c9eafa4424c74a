"""Where files that are too large for the database go: TrustRuns and training data."""

from calibrant.net.storage import Storage
from calibrant.settings import Settings


def open_storage() -> Storage:
    """All workspaces share it, so each key must hold its workspace's id."""
    settings = Settings.from_environment()
    return Storage(settings.storage or str(settings.home / "storage"))


def open_public_storage() -> Storage:
    """Whatever is here, anyone may read."""
    settings = Settings.from_environment()
    return Storage(settings.public_storage or f"{open_storage().address}/public")
