"""On whose behalf work is done, and how they hear of it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from calibrant.domain.progress import Listener
from calibrant.domain.project import ProjectSpec
from calibrant.files.project import read_project
from calibrant.store.workspaces import Workspace

LOCAL_USER = "local"


@dataclass
class Caller:
    workspace: Workspace
    listener: Listener = field(default_factory=Listener)
    folder: Path = field(default_factory=Path.cwd)
    """The working folder, where `calibrant.toml` may stand."""
    user: str = LOCAL_USER
    """Who is asking: for an API key, its owner."""
    is_remote: bool = False
    """It came over REST or MCP, so it may name no code, path, address or variable."""
    key_id: str | None = None
    """Of the API key that it came with."""
    daily_chat_budget_usd: float | None = None
    """Its server's cap on questions to releases."""
    suite_id: str | None = None
    """The only suite that they were invited to rate; of a graded table, its name."""

    @cached_property
    def project(self) -> ProjectSpec:
        return read_project(self.folder)
