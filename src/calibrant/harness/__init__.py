"""Evaluating a system from Python, one case at a time: `QAService` and what it is built from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from calibrant.harness.protocols import MetricStrategyProtocol, SystemUnderAssessmentProtocol
    from calibrant.harness.rag_adapter import RAGAdapter, RAGServiceProtocol
    from calibrant.harness.records import MetricResult, QualityCase, QualityEvaluationResult
    from calibrant.harness.service import QAService, ServiceNotReadyError
    from calibrant.harness.settings import QASettings
    from calibrant.harness.strategies import (
        AnswerRelevancy,
        ContextHitStrategy,
        ContextRecall,
        ExactMatchStrategy,
        Faithfulness,
        KeywordInclusionStrategy,
    )

__all__ = [
    "AnswerRelevancy",
    "ContextHitStrategy",
    "ContextRecall",
    "ExactMatchStrategy",
    "Faithfulness",
    "KeywordInclusionStrategy",
    "MetricResult",
    "MetricStrategyProtocol",
    "QAService",
    "QASettings",
    "QualityCase",
    "QualityEvaluationResult",
    "RAGAdapter",
    "RAGServiceProtocol",
    "ServiceNotReadyError",
    "SystemUnderAssessmentProtocol",
]

_MODULES = ("protocols", "records", "settings", "rag_adapter", "strategies", "service")


# Every run imports `harness.engine`, and must not wait for Prometheus and the rest of this.
def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
