"""The built-in metric strategies. Each is a suite's scorer, called with a case and an output."""

import re
from collections.abc import Sequence
from copy import copy
from decimal import Decimal, InvalidOperation
from typing import Any, ClassVar, Self

from calibrant.domain.answer import Answer
from calibrant.domain.model import ModelSpec
from calibrant.domain.result import Result
from calibrant.domain.score import Score
from calibrant.domain.suite import ScorerSpec
from calibrant.errors import InputError
from calibrant.files.validation import validate_document
from calibrant.harness.engine import Harness, WeightedScorer
from calibrant.harness.judges import Judges
from calibrant.harness.output import read_output
from calibrant.harness.records import QualityCase
from calibrant.net.client import HttpClient
from calibrant.scorers.base import Scorer
from calibrant.scorers.context_hit import ContextHit
from calibrant.scorers.exact_match import ExactMatch
from calibrant.scorers.judged.catalogue import JUDGED_SCORERS
from calibrant.scorers.judged.jury import judged_by
from calibrant.scorers.keyword_inclusion import KeywordInclusion


def checked_threshold(threshold: Any, name: str) -> float | None:
    if threshold is None or (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        return threshold
    raise InputError(
        f"The threshold of {name} is {threshold!r}. Give a number from 0 to 1.", field="threshold"
    )


class BuiltInStrategy:
    scorer_type: ClassVar[str]

    def __init__(self, threshold: float | None = None, *, name: str | None = None) -> None:
        self.name = name or self.scorer_type
        self.threshold = checked_threshold(threshold, self.name)

    async def _grade(self, scorer: Scorer, case: QualityCase, answer: Answer) -> Score:
        weighted = WeightedScorer.of(scorer, ScorerSpec(type=self.scorer_type))
        harness = Harness(None, [weighted], threshold=0)
        result = await harness.evaluate(case.to_case(), Result(answer=answer))
        return result.scores[self.scorer_type]


class ExactMatchStrategy(BuiltInStrategy):
    """The output is the expected text, or a number equal to the expected label."""

    scorer_type = "exact-match"

    def __init__(
        self,
        threshold: float | None = None,
        *,
        case_sensitive: bool = True,
        name: str | None = None,
    ) -> None:
        super().__init__(threshold, name=name)
        self._scorer = ExactMatch(case_sensitive)

    async def calculate(self, case: QualityCase, output: dict[str, Any]) -> Score:
        answer = read_output(output)
        if _is_same_number(answer.text, case.expected_output):
            answer = answer.model_copy(update={"text": str(case.expected_output)})
        return await self._grade(self._scorer, case, answer)


class KeywordInclusionStrategy(BuiltInStrategy):
    """The share of the keywords that the output has: those given, or the expected output's."""

    scorer_type = "keyword-inclusion"

    def __init__(
        self,
        threshold: float | None = None,
        *,
        keywords: Sequence[str] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(threshold, name=name)
        self._scorer = None if keywords is None else KeywordInclusion(keywords)

    async def calculate(self, case: QualityCase, output: dict[str, Any]) -> Score:
        scorer = self._scorer or KeywordInclusion(case.expected_keywords or None)
        return await self._grade(scorer, case, read_output(output))


class ContextHitStrategy(BuiltInStrategy):
    """The share of the expected context ids that were retrieved."""

    scorer_type = "context-hit"
    grades_retrieval = True

    async def calculate(self, case: QualityCase, output: dict[str, Any]) -> Score:
        answer = read_output(output)
        score = await self._grade(ContextHit(), case, answer)
        if score.status != "skipped" or not case.expected_context_ids:
            return score
        # Skipping would let the case pass without the document that it must retrieve.
        if answer.contexts is None:
            return Score.failed("the case expects contexts, and the system reported none")
        # Contexts that are bare text can still be, or cite, an id.
        cited = [
            context.model_copy(update={"id": wanted if _cites(context.text, wanted) else "no id"})
            for context in answer.contexts
            for wanted in case.expected_context_ids
        ]
        return await self._grade(ContextHit(), case, answer.model_copy(update={"contexts": cited}))


class JudgedStrategy(BuiltInStrategy):
    def __init__(
        self,
        threshold: float | None = None,
        *,
        judge: str | ModelSpec | dict[str, Any] | None = None,
        name: str | None = None,
    ) -> None:
        """`judge` is a preset, an alias in calibrant.toml, or the fields of a `models` entry."""
        super().__init__(threshold, name=name)
        if isinstance(judge, dict):
            judge = validate_document(ModelSpec, judge, f"The judge of {self.name}")
        self._judge = judge
        self._scorer: Scorer | None = None

    @property
    def grades_retrieval(self) -> bool:
        return JUDGED_SCORERS[self.scorer_type].grades_retrieval

    def connected(self, judges: Judges) -> Self:
        """A copy with its judge, so that one strategy can serve several services."""
        strategy = copy(self)
        strategy._scorer = judged_by(judges.get(self._judge), JUDGED_SCORERS[self.scorer_type])
        return strategy

    async def calculate(self, case: QualityCase, output: dict[str, Any]) -> Score:
        if self._scorer is not None:
            return await self._grade(self._scorer, case, read_output(output))
        async with HttpClient() as http:
            return await JudgedStrategy.calculate(self.connected(Judges(http)), case, output)


class Faithfulness(JudgedStrategy):
    """The share of the output's claims that the retrieved context supports."""

    scorer_type = "llm-faithfulness"


class AnswerRelevancy(JudgedStrategy):
    """How well the output addresses the input."""

    scorer_type = "llm-relevance"


class ContextRecall(JudgedStrategy):
    """The share of the expected output's claims that the retrieved context holds."""

    scorer_type = "llm-context-recall"


def _is_same_number(text: str, label: object) -> bool:
    try:
        return type(label) in (int, float) and Decimal(text) == Decimal(str(label))
    except InvalidOperation:
        return False


def _cites(text: str, context_id: str) -> bool:
    if context_id.isdecimal():  # any text may hold a number
        return text.strip() == context_id
    return re.search(rf"(?<![\w-]){re.escape(context_id)}(?![\w-])", text) is not None
