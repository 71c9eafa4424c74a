"""What a system gave back for one question."""

from typing import Any, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from calibrant.domain.case import Span, ToolCall
from calibrant.domain.record import Record, Text


class Context(Record):
    """A piece of text that the system retrieved."""

    text: Text
    id: Text | None = None
    doc: Text | None = None
    span: Span | None = None


class Discarded(Context):
    """A context that retrieval found, but that did not reach the answer."""

    text: Text = ""
    """Left out where the document and span are enough to tell what it was."""
    cut_by: Literal["k", "reranker"] = "k"


class Route(Record):
    """What an answer came through."""

    rag_vector_group_id: Text | None = None
    """The indexes that were searched together."""
    rag_vector_index_id: Text | None = None
    """The one among them that gave the best context."""
    release_slug_version: Text | None = None


class Answer(Record):
    text: Text
    contexts: list[Context] | None = None
    """Best first. None if the system does not report retrieval; empty if it found nothing."""
    discarded: list[Discarded] | None = None
    """Best first. None if the system does not report them."""
    route: Route | None = None
    tool_calls: list[ToolCall] = Field(default_factory=list)
    declined: bool = False
    """The provider itself marked the reply as a refusal, or filtered it."""
    truncated: bool = False
    """The reply was cut off at the output cap."""
    repeat: int = 0
    """Which of a run's answers to this question it is, from 0."""
    latency_ms: float | None = None
    cost_usd: float | None = None
    tokens: SkipJsonSchema[tuple[int, int] | None] = Field(None, exclude=True)
    """Input and output, as its chat model reported them. Not stored."""
    metadata: dict[str, Any] = Field(default_factory=dict)
