"""A suite as callers see it and send it."""

from datetime import datetime
from typing import Self

from pydantic import ConfigDict, Field

from calibrant.domain.record import Record, Share
from calibrant.domain.suite import ScorerSpec, SuggestionGeneration, Suite, SuiteSpec
from calibrant.domain.system import SystemSpec


class ScoreSource(Record):
    """A scorer's type. Any further key is an option of that scorer."""

    model_config = ConfigDict(extra="allow")

    type: str


class ScoreGenerator(Record):
    """Another spelling of a scorer."""

    source: ScoreSource
    weight: float = Field(1, ge=0, allow_inf_nan=False)
    key: str | None = None
    threshold: Share | None = None
    judge: str | None = None

    @classmethod
    def of(cls, scorer: ScorerSpec) -> Self:
        own = {name: getattr(scorer, name) for name in cls.model_fields if name != "source"}
        return cls(source=ScoreSource(type=scorer.type, **scorer.options), **own)

    def as_scorer(self) -> dict[str, object]:
        return self.source.model_dump() | self.model_dump(exclude={"source"}, exclude_unset=True)


class SuiteView(Record):
    id: str
    name: str
    version: int
    description: str | None
    score_generators: list[ScoreGenerator]
    suggestion_generation: SuggestionGeneration | None
    judge: str | None
    threshold: float
    systems: dict[str, SystemSpec]
    spec: SuiteSpec
    """All of it, as a suite file spells it."""
    test_count: int
    created_at: datetime

    @classmethod
    def of(cls, suite: Suite) -> Self:
        fields = {name: v for name, v in (*suite.spec, *suite) if name in cls.model_fields}
        return cls(**fields, score_generators=list(map(ScoreGenerator.of, suite.spec.scorers)))
