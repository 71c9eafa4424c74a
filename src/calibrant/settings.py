"""Where state lives, from the `CALIBRANT_*` environment variables."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, SecretStr

from calibrant.defaults import DEFAULT_URL

DEFAULT_WORKSPACE = "default"

_serving_at: list[str] = []


class Settings(BaseModel):
    home: Path = Path(".calibrant")
    """The folder of the SQLite store and the master key."""
    workspace: str = DEFAULT_WORKSPACE
    """Has its own suites, releases, runs and cache. It is made on first use."""
    master_key: SecretStr | None = None
    """Seals stored secrets: 32 bytes, in base64 or hex."""
    master_key_file: Path | None = None
    """Where the master key is otherwise kept. By default, `master.key` in `home`."""
    database_url: SecretStr | None = None
    """Keeps the store in this PostgreSQL database."""
    public_url: str = Field(default_factory=lambda: _serving_at[-1] if _serving_at else DEFAULT_URL)
    """Where browsers reach the server. By default, where it listens."""
    storage: str | None = None
    """A folder or a bucket. By default, `storage` in `home`."""
    public_storage: str | None = None
    """For the pages of public TrustRuns. By default, `public` in `storage`."""
    public_storage_url: str | None = None
    """Where the world reads `public_storage`. By default, the server's `/trust`."""
    log_level: str = "info"
    """For `serve` and `worker`: `debug`, `info`, `warning` or `error`."""

    @classmethod
    def from_environment(cls) -> Self:
        given = {name: os.environ.get(f"CALIBRANT_{name.upper()}") for name in cls.model_fields}
        return cls.model_validate({name: value for name, value in given.items() if value})


@contextmanager
def serving_at(url: str) -> Iterator[None]:
    """Meanwhile this process is the server, and `url` the default of `public_url`."""
    _serving_at.append(url)
    try:
        yield
    finally:
        _serving_at.remove(url)
