"""One immutable version of a system's configuration."""

from datetime import datetime

from pydantic import Field

from calibrant.domain.index import IndexInfo
from calibrant.domain.model import ModelSpec
from calibrant.domain.record import Record, digest
from calibrant.domain.system import RagSpec, SystemSpec


class Setup(Record):
    """A system's spec, with all that it points to pinned down."""

    spec: SystemSpec
    models: dict[str, ModelSpec] = Field(default_factory=dict)
    indexes: list[IndexInfo] = Field(default_factory=list)
    """Its documents as they were, one index for each entry of `documents`."""
    code_version: str | None = None
    """A digest of the file that defines a `python` system's function."""
    folder: str
    """What the spec's paths and import paths are relative to."""

    @property
    def plain_spec(self) -> SystemSpec:
        """Equal for specs that differ only in how they are written."""
        return self.spec.spelled_out(self.folder) if isinstance(self.spec, RagSpec) else self.spec

    @property
    def digest(self) -> str:
        """The same for setups that are the same system, in whichever folder their documents lie."""
        plain = self.model_copy(update={"spec": self.plain_spec})
        specs = plain.model_dump(include={"spec", "models"}, exclude_defaults=True)
        code = [self.code_version, self.folder] if self.spec.type == "python" else None
        return digest([specs, [index.id for index in self.indexes], code])


class Release(Record):
    id: str
    """`slug@version`."""
    slug: str
    version: int
    is_active: bool
    setup: Setup
    created_at: datetime


def slug_of(release_id: str) -> str:
    """Empty for a name that has no `@version`."""
    return release_id.rpartition("@")[0]
