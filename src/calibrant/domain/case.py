"""A test: a question, and what is known about its right answer."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import Field, field_validator

from calibrant.domain.record import Record, Text, digest
from calibrant.errors import InputError

Message = dict[str, Any]
Question = Text | list[Message] | dict[str, Any]
"""Text, a conversation of `{role, content}` messages, or a classifier's features."""

Span = tuple[int, int]
"""[start, end) in code points."""


def checked_span(span: Span) -> Span:
    if not 0 <= span[0] < span[1]:
        raise ValueError("a span is [start, end) with 0 <= start < end")
    return span


CRITICAL_TAG = "critical"

_UNUSUAL_SPACE = re.compile(r"[\u00a0\u2000-\u200a\u202f\u205f]")
_DERIVED_ID = re.compile(r"(q-[0-9a-f]{10})(?:-\d+)?")


class ToolCall(Record):
    name: Text
    arguments: dict[str, Any] | None = None
    """In an expected call, None accepts any arguments."""


class Case(Record):
    """One test. (Not named `Test`, which pytest would collect.)"""

    id: Text = ""
    """Unique in its suite. Left empty, it is derived from the question."""
    question: Question
    references: list[Text] = Field(default_factory=list)
    """Right answers; any one of them will do."""
    doc: Text | None = None
    span: Span | None = None
    context_ids: list[Text] = Field(default_factory=list)
    """Ids of the contexts that retrieval should find."""
    passages: list[Text] = Field(default_factory=list)
    """Quoted source text that retrieval should find."""
    tool_calls: list[ToolCall] | None = None
    """The calls that the system should make; an empty list expects none."""
    expect_refusal: bool = False
    group: Text | None = None
    """Tests of one group are not independent, and count as one cluster in an interval."""
    tags: list[Text] = Field(default_factory=list)
    metadata: dict[str, Any] = Field(default_factory=dict)

    @field_validator("question")
    @classmethod
    def _is_askable(cls, question: Question) -> Question:
        if not (question.strip() if isinstance(question, str) else question):
            raise ValueError("the question is empty")
        if isinstance(question, list) and not all("role" in message for message in question):
            raise ValueError("each message of a conversation needs a role and a content")
        return question

    @field_validator("references", "tags", "context_ids", "passages", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("id")
    @classmethod
    def _blank_is_unset(cls, name: str) -> str:
        return "" if name.isspace() else name

    @field_validator("doc", "group")
    @classmethod
    def _blank_is_none(cls, name: str | None) -> str | None:
        # A blank group would otherwise make one cluster of every test that leaves it blank.
        return name if name and not name.isspace() else None

    @field_validator("span")
    @classmethod
    def _is_ordered(cls, span: Span | None) -> Span | None:
        return None if span is None else checked_span(span)

    @property
    def is_critical(self) -> bool:
        return has_critical_tag(self.tags)

    @property
    def cluster(self) -> str | None:
        """Shared by tests that are not independent: those of a group, and copies of a question.

        Tests that the user gave ids of their own are taken to be different tests.
        """
        if self.group is not None:
            return self.group
        derived = _DERIVED_ID.fullmatch(self.id)
        return derived[1] if derived else None


def has_critical_tag(tags: Iterable[str]) -> bool:
    return CRITICAL_TAG in map(str.casefold, tags)


def question_text(question: Question) -> str:
    """The question as one text, for a judge or a person to read."""
    if isinstance(question, str):
        return question
    if isinstance(question, dict):
        return json.dumps(question, ensure_ascii=False, default=str)
    return "\n".join(f"{message['role']}: {_content_text(message)}" for message in question)


def question_key(question: Question) -> str:
    """Equal for questions that differ at most in spacing, as one saved by another editor may."""
    return " ".join(question.split()) if isinstance(question, str) else digest(question)


def identity(case: Case) -> str:
    """Equal for the tests of two runs that pair up: those with the same id and question."""
    return digest([case.id, question_key(case.question)])


def as_it_reads(question: Question) -> Question:
    """The same for two that only differ unseen: by a no-break space, or how an accent is coded."""
    if not isinstance(question, str) or question.isascii():
        return question
    return _UNUSUAL_SPACE.sub(" ", unicodedata.normalize("NFC", question))


def _content_text(message: Message) -> str:
    content = message.get("content") or message.get("tool_calls") or ""
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


class CaseIds:
    """Gives the tests of one suite unique ids.

    A missing id comes from the question, not the position, so that runs still pair up after
    tests are added or reordered.
    """

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}

    def assign(self, case: Case) -> Case:
        if case.id:
            self.take(case.id)
            return case
        return case.model_copy(update={"id": self.derive(case.question)})

    def take(self, test_id: str) -> None:
        if test_id in self._seen:
            raise id_used_twice(test_id)
        self._seen[test_id] = 1

    def derive(self, question: Question) -> str:
        """An unused id for a test that has none."""
        stem = name = f"q-{digest(as_it_reads(question))[:10]}"
        while name in self._seen:
            self._seen[stem] += 1
            name = f"{stem}-{self._seen[stem]}"
        self._seen[name] = 1
        return name


def id_used_twice(test_id: str) -> InputError:
    return InputError(
        f"The id {test_id!r} is used by two tests. Give each test its own id.", field="id"
    )


def with_ids(cases: Iterable[Case]) -> Iterator[Case]:
    return map(CaseIds().assign, cases)
