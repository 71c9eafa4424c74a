"""A plan, built: the harness that carries it out, and what its calls go through."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from calibrant.domain.record import Spec
from calibrant.domain.run import Plan
from calibrant.domain.score import ScorerInfo
from calibrant.domain.system import RecordedSpec
from calibrant.errors import InputError
from calibrant.features.runs.answer_cache import AnswerCache
from calibrant.features.runs.options import CallOptions
from calibrant.harness.engine import Harness, WeightedScorer
from calibrant.llm.chat import ChatModel
from calibrant.llm.pool import ModelPool
from calibrant.llm.protocols import Cache
from calibrant.net.client import HttpClient
from calibrant.scorers.base import Scorer
from calibrant.scorers.registry import build_scorer
from calibrant.store.ledger import RunLedger
from calibrant.systems.base import System
from calibrant.systems.build import build_system
from calibrant.systems.chat import ChatSystem
from calibrant.systems.function import FunctionSystem

Limited = TypeVar("Limited", bound=Spec)


@dataclass(frozen=True)
class InProcess:
    """Objects from the caller's own program, which a plan cannot hold."""

    function: Callable[..., Any] | None = None
    scorers: Mapping[str, Scorer] = field(default_factory=dict)


class Job:
    def __init__(
        self,
        name: str,
        plan: Plan,
        threshold: float,
        *,
        options: CallOptions,
        http: HttpClient,
        cache: Cache | None,
        in_process: InProcess,
    ) -> None:
        self.name = name
        self.plan = plan
        self.threshold = threshold
        self.ledger = RunLedger()
        self.answer_cache = (
            AnswerCache(cache, plan) if cache and options.cache_answers and plan.system else None
        )
        self._limits = options.model_dump(include={"timeout", "tries", "rpm"}, exclude_none=True)
        models = {alias: self._limited(spec) for alias, spec in plan.models.items()}
        self.pool = ModelPool(models, http, self.ledger, cache)
        system = self._build_system(in_process.function, http)
        self.harness = Harness(system, self._build_scorers(in_process.scorers), threshold)

    @property
    def scorers(self) -> list[ScorerInfo]:
        return [weighted.info for weighted in self.harness.scorers]

    @property
    def models(self) -> list[ChatModel]:
        """Those that this job may call."""
        return list(self.pool.in_use.values())

    @property
    def spends_outside(self) -> bool:
        """Whether its system may spend money that Calibrant cannot see."""
        return self.harness.system is not None and not isinstance(self.harness.system, ChatSystem)

    @property
    def system_rpm(self) -> float | None:
        rpm: float | None = self._limits.get("rpm", getattr(self.plan.system, "rpm", None))
        return rpm

    def _build_system(self, function: Callable[..., Any] | None, http: HttpClient) -> System | None:
        if function:
            limits = {name: limit for name, limit in self._limits.items() if name != "tries"}
            return FunctionSystem(function, **limits)
        spec = self.plan.system
        if spec is None or isinstance(spec, RecordedSpec):
            return None
        folder = _path(self.plan.system_folder)
        return build_system(
            self._limited(spec), name=self.name, pool=self.pool, http=http, folder=folder
        )

    def _build_scorers(self, given: Mapping[str, Scorer]) -> list[WeightedScorer]:
        folder = _path(self.plan.folder)
        return [
            WeightedScorer.of(
                given.get(spec.reported_key)
                or build_scorer(spec, judge_for=self._judge, folder=folder),
                spec,
            )
            for spec in self.plan.scorers
        ]

    def _judge(self, own_judge: str | None) -> ChatModel:
        judge = own_judge or self.plan.judge
        if judge is None:
            raise InputError(
                "An LLM scorer needs a judge. Set `judge:` in the suite or in calibrant.toml, "
                "or pass --judge openai:MODEL.",
                field="judge",
            )
        return self.pool.get(judge)

    def _limited(self, spec: Limited) -> Limited:
        """The spec with those of the caller's limits that apply to its kind."""
        fields = type(spec).model_fields
        return spec.model_copy(update={k: v for k, v in self._limits.items() if k in fields})


def _path(folder: str | None) -> Path | None:
    return Path(folder) if folder else None
