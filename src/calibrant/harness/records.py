"""What goes into `QAService`, and what comes out."""

import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, field_validator, model_validator

from calibrant.domain.case import Case, Question
from calibrant.domain.result import ResultStatus
from calibrant.domain.score import Claim, ScoreStatus
from calibrant.systems.replies import to_text

_Name = Annotated[str, Field(coerce_numbers_to_str=True)]
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,15})(\.[0-9]+)?")


class QualityCase(BaseModel):
    """One test: text in and text out, or a classifier's features in and a label out."""

    model_config = ConfigDict(extra="forbid")

    id: _Name = ""
    """Left empty, it is derived from the input."""
    input_data: Question
    expected_output: str | bool | int | float | list[Any] | dict[str, Any] | None = None
    """A list holds several right answers; to `KeywordInclusionStrategy`, the keywords."""
    expected_context_ids: list[_Name] = Field(default_factory=list)
    metadata: dict[str, Any] = Field(default_factory=dict)

    _origin: Case | None = PrivateAttr(None)
    """The test that it was read from, which may say more: a span, passages, `expectRefusal`."""

    @field_validator("expected_context_ids", mode="before")
    @classmethod
    def _none_or_one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value or []

    @model_validator(mode="after")
    def _is_a_valid_test(self) -> Self:
        self.to_case()
        return self

    @classmethod
    def from_case(cls, case: Case) -> Self:
        expected: Any = case.references[0] if len(case.references) == 1 else case.references or None
        is_label = isinstance(case.question, dict) and isinstance(expected, str)
        if is_label and (number := _PLAIN_NUMBER.fullmatch(expected)):
            expected = float(expected) if number[1] else int(expected)
        quality_case = cls(
            id=case.id,
            input_data=case.question,
            expected_output=expected,
            expected_context_ids=case.context_ids,
            metadata=case.metadata,
        )
        quality_case._origin = case
        return quality_case

    @property
    def expected_keywords(self) -> list[str]:
        """A list that the caller gave. A file's several references are alternatives instead."""
        is_listed = isinstance(self.expected_output, list) and self._origin is None
        return self.to_case().references if is_listed else []

    def to_case(self) -> Case:
        expected = self.expected_output
        listed = [] if expected is None else expected if isinstance(expected, list) else [expected]
        return Case(
            **(dict(self._origin) if self._origin else {})
            | {
                "id": self.id,
                "question": self.input_data,
                "references": [to_text(each) for each in listed],
                "context_ids": self.expected_context_ids,
                "metadata": self.metadata,
            }
        )


class MetricResult(BaseModel):
    """One strategy's verdict on one case."""

    name: str
    status: ScoreStatus
    score: float | None
    """None unless the status is `scored`, as is `passed`."""
    threshold: float
    passed: bool | None
    reasoning: str
    claims: list[Claim] = Field(default_factory=list, repr=False)
    judge: str | None = Field(None, repr=False)
    rubric_version: str | None = Field(None, repr=False)
    raw_reply: str | None = Field(None, repr=False)
    cost_usd: float | None = Field(None, repr=False)


class QualityEvaluationResult(BaseModel):
    """The system's output for one case, and every metric of it."""

    case_id: str
    status: ResultStatus
    """`scored`; `unscored` if a metric failed or none applied; `error` if the system failed."""
    all_passed: bool
    """The case was scored, and every metric that applied reached its threshold."""
    score: float | None
    """The mean of the metrics that applied."""
    metrics: dict[str, MetricResult]
    system_output: dict[str, Any] | None
    latency_ms: float | None
    refusal: bool
    error: str | None
