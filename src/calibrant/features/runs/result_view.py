"""A result as callers see it: one flat record that holds its test, its answer and its scores."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import Field

from calibrant.domain.answer import Answer, Context, Discarded, Route
from calibrant.domain.case import Case, Question, Span, ToolCall
from calibrant.domain.record import Record
from calibrant.domain.result import Diagnosis, Result, ResultStatus, Row
from calibrant.domain.score import Score

# The view's name for each field that would otherwise clash or mislead.
_CASE_NAMES = {"id": "test_id", "tool_calls": "expected_tool_calls"}
_ANSWER_NAMES = {"text": "answer", "metadata": "answer_metadata"}
_ANSWER_FIELDS = [name for name, field in Answer.model_fields.items() if not field.exclude]
_RESULT_FIELDS = [name for name in Result.model_fields if name != "answer"]


class ResultView(Record):
    id: str
    test_id: str
    repeat: int = Field(ge=0)
    status: ResultStatus
    score: float | None
    passed: bool | None
    question: Question
    references: list[str]
    answer: str | None = None
    contexts: list[Context] = Field(default_factory=list)
    scores: dict[str, Score]
    error: str | None
    refusal: bool
    diagnosis: Diagnosis | None = None

    doc: str | None
    span: Span | None
    context_ids: list[str]
    passages: list[str]
    expected_tool_calls: list[ToolCall] | None
    expect_refusal: bool
    group: str | None
    tags: list[str]
    metadata: dict[str, Any]

    reports_contexts: bool = False
    """Tells a system that retrieved nothing from one that does not say what it retrieved."""
    discarded: list[Discarded] | None = None
    rag_vector_group_id: str | None = None
    rag_vector_index_id: str | None = None
    release_slug_version: str | None = None
    tool_calls: list[ToolCall] = Field(default_factory=list)
    declined: bool = False
    truncated: bool = False
    latency_ms: float | None = None
    cost_usd: float | None = None
    """Of the answer alone; each score has its own."""
    answer_metadata: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def of(cls, row: Row) -> Self:
        fields = {_CASE_NAMES.get(name, name): value for name, value in row.case}
        if answer := row.result.answer:
            fields |= {
                _ANSWER_NAMES.get(name, name): getattr(answer, name) for name in _ANSWER_FIELDS
            }
            fields |= dict(fields.pop("route") or {})
            fields["reports_contexts"] = answer.contexts is not None
            fields["contexts"] = answer.contexts or []
        fields |= {name: getattr(row.result, name) for name in _RESULT_FIELDS}
        return cls(id=row.id, **fields)

    def to_case(self) -> Case:
        return Case(**self._fields(Case.model_fields, _CASE_NAMES))

    def to_result(self) -> Result:
        answer = None
        if self.answer is not None:
            contexts = self.contexts if self.reports_contexts else None
            route = Route(**self._fields(Route.model_fields, {}))
            own: dict[str, Any] = {
                "contexts": contexts,
                "route": None if route == Route() else route,
            }
            rest = (name for name in _ANSWER_FIELDS if name not in own)
            answer = Answer(**self._fields(rest, _ANSWER_NAMES), **own)
        return Result(answer=answer, **{name: getattr(self, name) for name in _RESULT_FIELDS})

    def _fields(self, wanted: Iterable[str], names: dict[str, str]) -> dict[str, Any]:
        return {name: getattr(self, names.get(name, name)) for name in wanted}
