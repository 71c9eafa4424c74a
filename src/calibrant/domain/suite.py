"""A suite's definition. Its tests travel beside it as a stream, since there may be very many."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from calibrant.domain.model import ModelSpec
from calibrant.domain.record import Record, Share, Spec
from calibrant.domain.system import SystemSpec

DEFAULT_THRESHOLD = 0.7


class ScorerSpec(Spec):
    """A scorer and its weight. Any further key is an option of that scorer."""

    model_config = ConfigDict(extra="allow")

    type: str
    """A built-in or installed scorer, or `module:name` for your own."""
    key: str | None = None
    """The name under which scores are reported; by default, the type."""
    weight: float = Field(1, ge=0)
    """Its share in a test's score. With 0 it is only reported."""
    threshold: Share | None = None
    """A test passes only if this scorer reaches it."""
    judge: str | None = None
    """A judge for this scorer alone."""

    @model_validator(mode="before")
    @classmethod
    def _from_type_alone(cls, value: Any) -> Any:
        return {"type": value} if isinstance(value, str) else value

    @property
    def reported_key(self) -> str:
        return self.key or self.type.rpartition(":")[2]

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


def _from_preset_alone(value: Any) -> Any:
    return {"model": value} if isinstance(value, str) else value


class SharedSpec(Spec):
    """The part of a suite that may also stand in `calibrant.toml`."""

    models: dict[str, Annotated[ModelSpec, BeforeValidator(_from_preset_alone)]] = Field(
        default_factory=dict
    )
    """Models by alias: each a mapping, or a preset such as `openai:gpt-5-mini`."""
    judge: str | None = None
    """The model behind the LLM scorers: an alias under `models`, or a preset."""
    systems: dict[str, SystemSpec] = Field(default_factory=dict)
    """What answers the tests, by name. Each has a `type`."""


class Merger(Spec):
    id: str = Field(min_length=1)
    """An alias under `models`, or a preset."""


class SuggestionGeneration(Spec):
    merger: Merger | None = None
    """The model for suggestions on this suite. It also judges, where no judge is set."""


class SuiteSpec(SharedSpec):
    name: str = Field(min_length=1, max_length=200)
    description: str | None = None
    """For people: what the suite is for."""
    fallback_judge: str | None = None
    """Like `judge`, but it gives way to a judge that people's ratings nominate."""
    scorers: list[ScorerSpec] = Field(default_factory=list)
    """By default `answer-match`, or with a judge correctness, relevance and completeness."""
    threshold: Share = DEFAULT_THRESHOLD
    """A test passes at or above this weighted score."""
    suggestion_generation: SuggestionGeneration | None = None
    """`{merger: {id: MODEL}}` has that model suggest fixes after each run."""

    @property
    def merger(self) -> str | None:
        merger = self.suggestion_generation and self.suggestion_generation.merger
        return merger.id if merger else None

    @model_validator(mode="after")
    def _scorers_add_up(self) -> Self:
        keys = [scorer.reported_key for scorer in self.scorers]
        if repeated := sorted({key for key in keys if keys.count(key) > 1}):
            raise ValueError(f"two scorers are called {repeated[0]!r}; give each its own `key`")
        if self.scorers and not any(scorer.weight for scorer in self.scorers):
            raise ValueError("every scorer has weight 0; give at least one a weight")
        return self

    def with_shared(self, shared: SharedSpec) -> Self:
        """This suite, with `shared` filling in what it does not define itself."""
        return self.model_copy(
            update={
                "models": shared.models | self.models,
                "judge": self.judge or self.fallback_judge or shared.judge,
                "systems": self.systems
                | {name: spec for name, spec in shared.systems.items() if name not in self.systems},
            }
        )


class Suite(Record):
    """One stored version of a suite."""

    id: str
    name: str
    version: int
    spec: SuiteSpec
    folder: str | None = Field(None, exclude=True)
    """What the paths in `spec` are relative to."""
    test_set: int = Field(exclude=True)
    base_version: int = Field(exclude=True)
    """The version whose tests were exactly that set. Later ones may have amended it."""
    position_count: int = Field(exclude=True)
    """Its tests, and the gaps that removed ones have left."""
    test_count: int
    created_at: datetime
