"""One version of a suite against one system."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from calibrant.domain.model import ModelSpec
from calibrant.domain.record import Record
from calibrant.domain.result import Row
from calibrant.domain.score import ScorerInfo
from calibrant.domain.suite import ScorerSpec
from calibrant.domain.system import SystemSpec

RunStatus = Literal["running", "completed", "stopped", "cancelled", "interrupted"]
"""`stopped`: by a cap, a key or a quota. `interrupted`: by Ctrl-C, or its process died."""


class Plan(Record):
    """All that is needed to build a run's system and scorers again."""

    system: SystemSpec | None = None
    """None if the answers were handed over, or if `is_function`."""
    is_function: bool = False
    """The system is a function that only the caller's own process can supply."""
    scorers: list[ScorerSpec]
    judge: str | None = None
    models: dict[str, ModelSpec] = Field(default_factory=dict)
    folder: str | None = None
    """What the scorers' paths and import paths are relative to."""
    system_folder: str | None = None
    """The same for the system, which may come from `calibrant.toml` rather than the suite."""


class Run(Record):
    id: str
    suite: str
    """The suite's name, or for a graded table the file's."""
    suite_id: str | None = None
    suite_version: int | None = None
    system: str
    status: RunStatus = "running"
    stop_reason: str | None = None
    scorers: list[ScorerInfo]
    threshold: float
    test_count: int
    repeats: int = 1
    cost_usd: float | None = 0
    """What its model calls cost. None once a call had no known price."""
    rescored_from: str | None = None
    created_at: datetime
    finished_at: datetime | None = None


@dataclass(frozen=True)
class Evidence:
    """A run with its results."""

    run: Run
    rows: Callable[[], Iterator[Row]]
    """Streams one row for each test and repeat, in the suite's order, a test's repeats together.

    A test that has not been reached has a `pending` result.
    """
