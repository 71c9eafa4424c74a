"""The master key, which is kept outside the database: a copy of that alone gives away nothing."""

import os
import tempfile
from base64 import b64decode, b64encode
from contextlib import suppress
from pathlib import Path

from calibrant.crypto.sealing import KEY_BYTES, Sealer
from calibrant.errors import SecretStorageError
from calibrant.settings import Settings

MASTER_KEY_FILE = "master.key"


def sealer() -> Sealer:
    """Under CALIBRANT_MASTER_KEY, or else the key file, which is made on first use."""
    settings = Settings.from_environment()
    if settings.master_key is not None:
        return Sealer(_decoded(settings.master_key.get_secret_value(), "CALIBRANT_MASTER_KEY"))
    path = (settings.master_key_file or settings.home / MASTER_KEY_FILE).expanduser()
    try:
        if not path.exists():
            _create(path)
        return Sealer(_decoded(path.read_text("ascii", "replace"), "the master key file"))
    except OSError as error:
        raise SecretStorageError(
            f"Secret storage is unavailable: the master key file cannot be used ({error.strerror})."
            " Set CALIBRANT_MASTER_KEY, or point CALIBRANT_MASTER_KEY_FILE at a writable place."
        ) from error


def _create(path: Path) -> None:
    """Linked into place once whole, so that processes that start together agree on one key."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")  # Mode 0600.
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(b64encode(os.urandom(KEY_BYTES)) + b"\n")
            file.flush()
            os.fsync(descriptor)
        with suppress(FileExistsError):
            os.link(draft, path)
    finally:
        Path(draft).unlink()


def _decoded(text: str, source: str) -> bytes:
    text = text.strip()
    with suppress(ValueError):
        is_hex = len(text) == 2 * KEY_BYTES
        key = bytes.fromhex(text) if is_hex else b64decode(text, b"-_", validate=True)
        if len(key) == KEY_BYTES:
            return key
    raise SecretStorageError(
        f"Secret storage is unavailable: {source} must hold {KEY_BYTES} bytes, in base64 or hex. "
        f"Make a key with: openssl rand -base64 {KEY_BYTES}"
    )
