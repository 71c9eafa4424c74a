"""One version of a suite against one system."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from calibrant.domain.index import IndexInfo
from calibrant.domain.model import ModelSpec
from calibrant.domain.record import Record
from calibrant.domain.release import Setup
from calibrant.domain.result import Row
from calibrant.domain.score import ScorerInfo
from calibrant.domain.suite import ScorerSpec

RunStatus = Literal[
    "queued", "running", "completed", "decided", "stopped", "cancelled", "interrupted", "failed"
]
"""`decided`: it needed no more of its tests to be told from its rival.
`stopped`: by a cap, a key or a quota. `interrupted`: by Ctrl-C, or its process died.
`failed`: a background run that no worker would or could go on with."""

UNDER_WAY = ("queued", "running")
"""Of a run or a task. An unfinished run is any that is not `WHOLE`, a stopped one included."""
WHOLE = ("completed", "decided")
"""It did all that it set out to do."""
LARGEST_SEED = 1_000_000_000
LIVE_SUFFIX = " (live)"
"""Ends the system's name in the incidental runs that hold promoted answers for raters."""


class Escrow(Record):
    """Money set aside for runs queued together. When they have ended, frozen = spent + released."""

    frozen_micro_usd: int
    spent_micro_usd: int
    released_micro_usd: int


class Plan(Record):
    """All that is needed to build a run's system and scorers again."""

    system: Setup | None = None
    """None if the answers were handed over, or if `is_function`."""
    release: str | None = None
    """Set if an existing release was asked for. Otherwise the run finds or makes its own."""
    answers_digest: str | None = None
    """Of the answers that were handed over."""
    is_function: bool = False
    """The system is a function that only the caller's own process can supply."""
    external_target: str | None = None
    """The id of the external target that answers. A worker is supplied with the system."""
    until_decided: bool = False
    """It keeps step with the other run of its launch, and stops when their verdict is certain."""
    scorers: list[ScorerSpec]
    judge: str | None = None
    nominated: list[str] = Field(default_factory=list)
    """The keys of the scorers whose `judge` is the workspace's default, and nobody's choice."""
    merger: str | None = None
    """The model that suggests fixes once the run is done. It is among `models`."""
    models: dict[str, ModelSpec] = Field(default_factory=dict)
    """The judges. The system has its own models, which may go by the same aliases."""
    folder: str | None = None
    """What the scorers' paths and import paths are relative to."""


class Run(Record):
    id: str
    suite: str
    """The suite's name, or for a graded table the file's."""
    suite_id: str | None = None
    suite_version: int | None = None
    system: str
    release: str | None = None
    """`slug@version`. None for answers that were handed over."""
    indexes: list[IndexInfo] = Field(default_factory=list)
    status: RunStatus = "running"
    stop_reason: str | None = None
    scorers: list[ScorerInfo]
    threshold: float
    test_count: int
    repeats: int = 1
    cost_usd: float | None = 0
    """What its model calls cost. None once a call had no known price."""
    escrow: Escrow | None = None
    """None for a run that was never queued, or whose price is unknown."""
    rescored_from: str | None = None
    order_seed: int | None = Field(None, ge=0, le=LARGEST_SEED)
    """Of the random order of its tests, if it was begun with `--until-decided`."""
    created_at: datetime
    finished_at: datetime | None = None

    @property
    def is_sample(self) -> bool:
        """Whether what it has done may depend on what it showed, so that usual intervals fail."""
        return self.order_seed is not None and self.status != "completed"


def grading_of(run: Run) -> dict[str, object]:
    """Equal for runs that asked for the same scorers, judges and weights."""
    return {each.key: (each.type, each.version, each.judge, each.weight) for each in run.scorers}


@dataclass(frozen=True)
class Evidence:
    """A run with its results."""

    run: Run
    rows: Callable[[], Iterator[Row]]
    """Streams one row for each test and repeat, in the suite's order, a test's repeats together.

    A test that has not been reached has a `pending` result.
    """
