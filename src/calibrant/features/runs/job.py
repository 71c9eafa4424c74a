"""A plan, built: the harness that carries it out, and what its calls go through."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar, cast

from calibrant.domain.model import ModelSpec
from calibrant.domain.record import Spec
from calibrant.domain.run import Plan
from calibrant.domain.score import ScorerInfo
from calibrant.domain.system import RagSpec, RecordedSpec
from calibrant.errors import CalibrantError, InputError
from calibrant.features.releases.setups import library_of
from calibrant.features.runs.answer_cache import AnswerCache
from calibrant.features.runs.metering import RunMeter
from calibrant.features.runs.options import CallOptions
from calibrant.features.workspaces.caller import Caller
from calibrant.harness.engine import Harness, WeightedScorer
from calibrant.llm.chat import ChatModel
from calibrant.llm.pool import ModelPool, Panel
from calibrant.llm.protocols import Cache
from calibrant.net.client import HttpClient
from calibrant.scorers.base import Scorer
from calibrant.scorers.registry import build_scorer
from calibrant.store.ledger import RunLedger
from calibrant.store.results import Slot
from calibrant.store.runs import StoredRun
from calibrant.systems.base import System
from calibrant.systems.build import build_system
from calibrant.systems.function import FunctionSystem

if TYPE_CHECKING:
    from calibrant.features.runs.active import ActiveRun
    from calibrant.systems.rag import RagSystem

Limited = TypeVar("Limited", bound=Spec)


class Referee(Protocol):
    async def clears(self, run: "ActiveRun", slot: Slot) -> bool:
        """Waits until the test may begin. False if it is not to, which sets `run.cut_short`."""


@dataclass(frozen=True)
class InProcess:
    """Objects from the caller's own program, which a plan cannot hold."""

    function: Callable[..., Any] | None = None
    system: System | None = None
    """A system that was built elsewhere, such as an external target."""
    scorers: Mapping[str, Scorer] = field(default_factory=dict)
    referee: Referee | None = None
    ledger: RunLedger | None = None


class Calls(NamedTuple):
    """What the calls of all the jobs in a launch share."""

    caller: Caller
    options: CallOptions
    http: HttpClient
    cache: Cache | None


class Job:
    def __init__(
        self, name: str, plan: Plan, threshold: float, calls: Calls, in_process: InProcess
    ) -> None:
        caller, options, http, cache = calls
        self.name = name
        self.plan = plan
        self.threshold = threshold
        self.ledger = in_process.ledger or RunLedger()
        self.stopped_by: CalibrantError | None = None
        self.referee = in_process.referee
        self.answer_cache = None
        if cache and options.cache_answers and plan.system:
            self.answer_cache = AnswerCache(cache, plan.system)
        self._caller = caller
        self._limits = options.model_dump(include={"timeout", "tries", "rpm"}, exclude_none=True)

        def pool_of(models: Mapping[str, ModelSpec]) -> ModelPool:
            limited = {alias: self._limited(spec) for alias, spec in models.items()}
            return ModelPool(limited, http, self.ledger, cache, caller.workspace.shelf)

        self._judges = pool_of(plan.models)
        self._system_models = pool_of(plan.system.models if plan.system else {})
        self.pools = (self._system_models, self._judges)
        system = in_process.system or self._build_system(in_process.function, http)
        self.harness = Harness(system, self._build_scorers(in_process.scorers), threshold)
        self.merger = self._judges.get(plan.merger) if plan.merger else None
        self._meter: RunMeter | None = None

    def meter_for(self, stored: StoredRun) -> RunMeter:
        """One for all the leases that this job works under."""
        if self._meter is None:
            self._meter = self.harness.observer = RunMeter(self._caller.workspace.metrics, stored)
        return self._meter

    @property
    def scorers(self) -> list[ScorerInfo]:
        return [
            each.info.model_copy(update={"is_default_judge": True})
            if each.info.key in self.plan.nominated
            else each.info
            for each in self.harness.scorers
        ]

    @property
    def system_type(self) -> str | None:
        if self.plan.is_function:
            return "python"
        if self.plan.external_target:
            return "external"
        return self.plan.system.spec.type if self.plan.system else None

    @property
    def spends_outside(self) -> bool:
        """Whether its system may spend money that Calibrant cannot see."""
        return self.system_type in ("python", "http", "external")

    @property
    def system_rpm(self) -> float | None:
        spec = self.plan.system and self._limited(self.plan.system.spec)
        return getattr(spec, "rpm", None)

    @property
    def rag_system(self) -> "RagSystem | None":
        return cast("RagSystem", self.harness.system) if self.system_type == "rag" else None

    def unpriced_models(self) -> list[ModelSpec]:
        return [spec for pool in self.pools for spec in pool.unpriced()]

    async def prepare(self) -> None:
        """The work that comes before the first answer, which may be long and may cost money."""
        if self.rag_system:
            await self.rag_system.prepare(self._caller.listener)

    def _build_system(self, function: Callable[..., Any] | None, http: HttpClient) -> System | None:
        if function:
            limits = {name: limit for name, limit in self._limits.items() if name != "tries"}
            return FunctionSystem(function, **limits)
        setup, pool = self.plan.system, self._system_models
        if setup is None or isinstance(setup.spec, RecordedSpec):
            return None
        if isinstance(setup.spec, RagSpec):
            from calibrant.systems.rag import RagSystem

            index_ids = [index.id for index in setup.indexes]
            return RagSystem(
                setup.spec, index_ids, library_of(self._caller), pool, folder=Path(setup.folder)
            )
        return build_system(
            self._limited(setup.spec),
            name=self.name,
            pool=pool,
            http=http,
            folder=Path(setup.folder),
        )

    def _build_scorers(self, given: Mapping[str, Scorer]) -> list[WeightedScorer]:
        folder = Path(self.plan.folder) if self.plan.folder else None
        return [
            WeightedScorer.of(
                given.get(spec.reported_key)
                or build_scorer(spec, judge_for=self._judge, folder=folder),
                spec,
            )
            for spec in self.plan.scorers
        ]

    def _judge(self, own_judge: str | None) -> ChatModel | Panel:
        judge = own_judge or self.plan.judge
        if judge is None:
            raise InputError(
                "An LLM scorer needs a judge. Set `judge:` in the suite or in calibrant.toml, "
                "or pass --judge openai:MODEL.",
                field="judge",
            )
        return self._judges.judge(judge)

    def _limited(self, spec: Limited) -> Limited:
        """The spec with those of the caller's limits that apply to its kind."""
        fields = type(spec).model_fields
        return spec.model_copy(update={k: v for k, v in self._limits.items() if k in fields})
