"""All that `calibrant.toml` may hold."""

from pydantic import Field

from calibrant.domain.finetune_settings import FinetuneSettings
from calibrant.domain.suite import SharedSpec


class ProjectSpec(SharedSpec):
    finetune: FinetuneSettings = Field(default_factory=FinetuneSettings)
