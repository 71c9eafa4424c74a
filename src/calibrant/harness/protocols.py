"""What `QAService` asks of a system and of a metric. Either method may also be a plain `def`."""

from typing import Any, Protocol, runtime_checkable

from calibrant.domain.score import Score
from calibrant.harness.records import QualityCase


@runtime_checkable
class SystemUnderAssessmentProtocol(Protocol):
    async def run(self, input_data: Any, **kwargs: Any) -> Any:
        """Answer one input, with a dict of `content`, `retrieved_context` and `execution_metadata`.

        Only `content` is needed, and the text or label alone will do.
        """


@runtime_checkable
class MetricStrategyProtocol(Protocol):
    """May also have a `name` (by default its class's) and a `threshold` (the settings')."""

    async def calculate(
        self, case: QualityCase, output: dict[str, Any]
    ) -> float | bool | Score | None:
        """A score from 0 to 1 for the system's output, or None where the metric does not apply."""
