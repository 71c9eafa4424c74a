"""Where state lives, from the `CALIBRANT_*` environment variables."""

from pathlib import Path

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

DEFAULT_WORKSPACE = "default"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CALIBRANT_", env_ignore_empty=True)

    home: Path = Path(".calibrant")
    workspace: str = DEFAULT_WORKSPACE
    database_url: SecretStr | None = None
