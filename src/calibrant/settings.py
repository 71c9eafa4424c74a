"""Where state lives, from the `CALIBRANT_*` environment variables."""

from pathlib import Path

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

DEFAULT_WORKSPACE = "default"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CALIBRANT_", env_ignore_empty=True)

    home: Path = Path(".calibrant")
    workspace: str = DEFAULT_WORKSPACE
    master_key: SecretStr | None = None
    """Seals stored secrets: 32 bytes, in base64 or hex."""
    master_key_file: Path | None = None
    """Where the master key is otherwise kept. By default, `master.key` in `home`."""
    database_url: SecretStr | None = None
    log_level: str = "info"
