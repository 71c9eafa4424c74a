"""`QAService`: a system and its metrics, ready to evaluate cases."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from calibrant.domain.case import Case
from calibrant.errors import CalibrantError, InputError
from calibrant.harness.assessment import Assessment, Metric
from calibrant.harness.datasets import ResultsFile, read_dataset
from calibrant.harness.judges import Judges
from calibrant.harness.protocols import MetricStrategyProtocol, SystemUnderAssessmentProtocol
from calibrant.harness.records import QualityCase, QualityEvaluationResult
from calibrant.harness.settings import QASettings
from calibrant.harness.strategies import JudgedStrategy, checked_threshold
from calibrant.harness.telemetry import PrometheusObserver
from calibrant.net.client import HttpClient

Dataset = str | os.PathLike[str] | Iterable[QualityCase | Case]


class ServiceNotReadyError(CalibrantError):
    code = "service_not_ready"


class QAService:
    def __init__(
        self,
        settings: QASettings,
        system_adapter: SystemUnderAssessmentProtocol,
        metric_strategies: Sequence[MetricStrategyProtocol],
        service_name: str = "qa_service",
        *,
        timeout: float = 120,
    ) -> None:
        """`timeout` is how many seconds the system has for one case."""
        if not callable(getattr(system_adapter, "run", None)):
            raise InputError(
                f"A {type(system_adapter).__name__} has no `run(input_data)` method. "
                "Add one, or wrap it in RAGAdapter.",
                field="system_adapter",
            )
        self.settings = settings
        self.service_name = service_name
        self._system = system_adapter
        self._timeout = timeout
        self._metrics = _metrics_of(metric_strategies, settings.default_threshold)
        self._connected_metrics: list[Metric] | None = None
        self._http = HttpClient()
        self._results: ResultsFile | None = None

    @property
    def results_path(self) -> Path | None:
        """The file under `output_path` that holds the results of the latest connection."""
        return None if self._results is None else self._results.path

    def is_ready(self) -> bool:
        return self._connected_metrics is not None

    async def connect(self) -> None:
        """Check the judges, their keys and the output folder. No call is made."""
        if self.is_ready() or not self.settings.enabled:
            return
        judges = Judges(self._http, self.settings.model_alias)
        metrics = [
            metric._replace(strategy=metric.strategy.connected(judges))
            if isinstance(metric.strategy, JudgedStrategy)
            else metric
            for metric in self._metrics
        ]
        if self.settings.output_path is not None:
            self._results = ResultsFile(self.settings.output_path, self.service_name)
        self._connected_metrics = metrics

    async def close(self) -> None:
        self._connected_metrics = None
        await self._http.close()

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def evaluate_case(self, case: QualityCase | Case) -> QualityEvaluationResult:
        """Ask the system and grade its output. A failure of either is in the result."""
        return await self._evaluate(_as_quality_case(case), self.service_name)

    async def evaluate_dataset(
        self, dataset: Dataset | None = None, *, concurrency: int = 8
    ) -> list[QualityEvaluationResult]:
        """The results, in order, for a file or some cases; by default the settings' dataset."""
        self._ready_metrics()
        if concurrency < 1:
            raise InputError("`concurrency` must be at least 1.", field="concurrency")
        label, cases = self._read(dataset)
        results: dict[int, QualityEvaluationResult] = {}
        waiting = enumerate(cases)

        async def work() -> None:
            for index, case in waiting:
                results[index] = await self._evaluate(case, label)

        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(concurrency, len(cases))):
                    workers.create_task(work())
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        return [results[index] for index in range(len(cases))]

    def _read(self, dataset: Dataset | None) -> tuple[str, list[QualityCase]]:
        """The `dataset` label, and all the cases: a bad one is found before any call."""
        dataset = self.settings.default_dataset_path if dataset is None else dataset
        if isinstance(dataset, str | os.PathLike):
            return Path(dataset).stem, read_dataset(Path(dataset))
        if cases := [_as_quality_case(case) for case in dataset or ()]:
            return self.service_name, cases
        raise InputError(
            "There are no cases. Give a file or a list of them, or set `default_dataset_path`.",
            field="dataset",
        )

    async def _evaluate(self, case: QualityCase, dataset: str) -> QualityEvaluationResult:
        metrics = self._ready_metrics()
        observer = PrometheusObserver(dataset, self.settings.model_alias or "unknown")
        result = await Assessment(case, self._system).run(metrics, observer, self._timeout)
        if self._results is not None:
            self._results.add(result)
        return result

    def _ready_metrics(self) -> list[Metric]:
        if self._connected_metrics is not None:
            return self._connected_metrics
        remedy = (
            "Call `await service.connect()` first, or use `async with`."
            if self.settings.enabled
            else "Its settings have `enabled` off."
        )
        raise ServiceNotReadyError(f"The service {self.service_name!r} is not ready. {remedy}")


def _metrics_of(strategies: Iterable[MetricStrategyProtocol], default: float) -> list[Metric]:
    metrics: dict[str, Metric] = {}
    for strategy in strategies:
        if isinstance(strategy, type) or not callable(getattr(strategy, "calculate", None)):
            raise InputError(
                f"{strategy!r} is not a strategy. "
                "Give an instance that has a `calculate(case, output)` method.",
                field="metric_strategies",
            )
        name = stem = str(getattr(strategy, "name", None) or type(strategy).__name__)
        copies = 1
        while name in metrics:
            copies += 1
            name = f"{stem}-{copies}"
        own = checked_threshold(getattr(strategy, "threshold", None), name)
        metrics[name] = Metric(name, default if own is None else own, strategy)
    if not metrics:
        raise InputError("Give at least one metric strategy.", field="metric_strategies")
    return list(metrics.values())


def _as_quality_case(case: QualityCase | Case) -> QualityCase:
    return (
        QualityCase.from_case(case) if isinstance(case, Case) else QualityCase.model_validate(case)
    )
