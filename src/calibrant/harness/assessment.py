"""One `QualityCase`, put through the harness."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, CaseIds, Question
from calibrant.domain.result import Result
from calibrant.domain.score import Score, ScorerInfo, reaches
from calibrant.files.user_calls import call_user_code
from calibrant.harness.engine import Harness, Observer, WeightedScorer
from calibrant.harness.output import read_output, to_output
from calibrant.harness.protocols import MetricStrategyProtocol, SystemUnderAssessmentProtocol
from calibrant.harness.records import MetricResult, QualityCase, QualityEvaluationResult
from calibrant.scorers.base import Scorer
from calibrant.scorers.custom import to_score
from calibrant.systems.function import FunctionSystem


class Metric(NamedTuple):
    name: str
    threshold: float
    strategy: MetricStrategyProtocol


class Assessment:
    """Strategies see the case and the output as the user made them; the harness, its records."""

    def __init__(self, case: QualityCase, system: SystemUnderAssessmentProtocol) -> None:
        self.case = case
        self._system = system
        self._reply: Any = None

    async def run(
        self, metrics: Sequence[Metric], observer: Observer, timeout: float
    ) -> QualityEvaluationResult:
        scorers = [
            WeightedScorer(
                (_RetrievalScorer if _grades_retrieval(strategy) else _Scorer)(strategy, self),
                ScorerInfo(key=name, type=name, threshold=threshold, version=""),
            )
            for name, threshold, strategy in metrics
        ]
        # Every metric has a threshold of its own, so their mean needs none.
        harness = Harness(FunctionSystem(self._ask, timeout), scorers, 0, observer)
        case = CaseIds().assign(self.case.to_case())
        return _report(case, await harness.evaluate(case), metrics)

    def output(self, answer: Answer) -> dict[str, Any]:
        """The output dict, with a label still a number and any keys that the system added."""
        if isinstance(self._reply, Mapping):
            return to_output(answer) | dict(self._reply)
        is_label = isinstance(self._reply, int | float)
        return to_output(answer) | ({"content": self._reply} if is_label else {})

    async def _ask(self, question: Question) -> Any:
        self._reply = await call_user_code(self._system.run, question)
        is_stream = isinstance(self._reply, Iterator | AsyncIterator)
        return self._reply if is_stream else read_output(self._reply)


class _Scorer(Scorer):
    def __init__(self, strategy: MetricStrategyProtocol, assessment: Assessment) -> None:
        self._strategy = strategy
        self._assessment = assessment

    async def score(self, case: Case, answer: Answer) -> Score:
        arguments = (self._assessment.case, self._assessment.output(answer))
        return to_score(await call_user_code(self._strategy.calculate, *arguments))


class _RetrievalScorer(_Scorer):
    grades_retrieval = True


def _grades_retrieval(strategy: object) -> bool:
    return bool(getattr(strategy, "grades_retrieval", False))


def _report(case: Case, result: Result, metrics: Sequence[Metric]) -> QualityEvaluationResult:
    return QualityEvaluationResult(
        case_id=case.id,
        status=result.status,
        all_passed=result.passed is True,
        score=result.score,
        metrics={
            name: MetricResult(
                name=name,
                threshold=threshold,
                passed=None if score.score is None else reaches(score.score, threshold),
                **dict(score),
            )
            for name, threshold, _ in metrics
            if (score := result.scores.get(name))
        },
        system_output=None if result.answer is None else to_output(result.answer),
        latency_ms=None if result.answer is None else result.answer.latency_ms,
        refusal=result.refusal,
        error=result.error,
    )
