"""What retrieval should find for a test, and which contexts hold it.

A source is measured along its own length, never in chunks, so a score means the same at any
chunk size. Every retrieval scorer asks the same two questions: `matches` and `is_found_in`.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from posixpath import normpath

from calibrant.domain.answer import Context
from calibrant.domain.case import Case, Span
from calibrant.domain.text import words
from calibrant.scorers.wording import quoted

# Splitters drop the blank line between two chunks.
_GAP_CHARS = 4
# Fewer words than this at the edge of a context may agree with a passage by chance.
_TELLING_WORDS = 4


class Source(ABC):
    label: str
    """How a reasoning names it."""
    extent: Span = (0, 1)
    gap: int = 0
    """How much may be missing between two parts."""

    @abstractmethod
    def parts_in(self, context: Context) -> Iterator[Span]:
        """The stretches of `extent` that a context holds."""

    def matches(self, context: Context) -> bool:
        """Whether a context holds this source, or a part of it."""
        return any(self.parts_in(context))

    def is_found_in(self, contexts: Sequence[Context]) -> bool:
        """Whether the contexts hold all of it: one alone, or neighbouring chunks together."""
        reached, end = self.extent
        gap = 0
        for start, stop in sorted(part for each in contexts for part in self.parts_in(each)):
            if start > reached + gap:
                break
            reached, gap = max(reached, stop), self.gap
        return reached >= end


class DocumentSource(Source):
    """A span of a document, or with no span any part of it."""

    gap = _GAP_CHARS

    def __init__(self, doc: str, span: Span | None) -> None:
        self._path = _path(doc)
        self._is_whole = span is None
        self.extent = span or (0, 1)
        self.label = doc if span is None else f"{doc} [{span[0]}, {span[1]})"

    def parts_in(self, context: Context) -> Iterator[Span]:
        if _path(context.doc or context.id or "") != self._path:
            return
        if self._is_whole:
            yield self.extent
        elif context.span is not None:
            start, end = max(context.span[0], self.extent[0]), min(context.span[1], self.extent[1])
            if start < end:
                yield start, end


class IdSource(Source):
    """A context with a given id, or from a document of that name."""

    def __init__(self, context_id: str) -> None:
        self.label = context_id

    def parts_in(self, context: Context) -> Iterator[Span]:
        if self.label in (context.id, context.doc):
            yield self.extent


class PassageSource(Source):
    """Quoted text, compared word by word, so that spacing, case and markup do not matter."""

    def __init__(self, passage: str) -> None:
        self.label = quoted(passage)
        self._words = _spaced(passage)
        # Between the first space and the last: two neighbouring parts then meet exactly.
        self.extent = (0, len(self._words) - 1)

    def parts_in(self, context: Context) -> Iterator[Span]:
        passage, text = self._words, _spaced(context.text)
        if passage in text:
            yield self.extent
            return
        if text.strip():
            for found in re.finditer(re.escape(text[:-1]) + "(?= )", passage):
                yield found.span()
        if head := _overlap(text, passage):
            yield 0, head
        if tail := _overlap(passage, text):
            yield self.extent[1] - tail, self.extent[1]

    def matches(self, context: Context) -> bool:
        return any(
            part == self.extent or self._words.count(" ", *part) >= _TELLING_WORDS
            for part in self.parts_in(context)
        )


def has_source(case: Case) -> bool:
    return bool(case.doc or case.context_ids or case.passages)


def sources_of(case: Case, contexts: Sequence[Context]) -> list[Source]:
    """The test's sources, in the most exact form that these contexts can be checked against.

    Empty if there is none: the test names documents, say, and the contexts are bare text.
    """
    are_named = not contexts or any(each.doc or each.id for each in contexts)
    are_placed = not contexts or any(each.span for each in contexts)
    if case.doc and case.span and are_named and are_placed:
        return [DocumentSource(case.doc, case.span)]
    if case.context_ids and are_named:
        return [IdSource(each) for each in dict.fromkeys(case.context_ids)]
    if passages := [each for each in dict.fromkeys(case.passages) if words(each)]:
        return [PassageSource(each) for each in passages]
    if case.doc and are_named:
        return [DocumentSource(case.doc, None)]
    return []


def _path(doc: str) -> str:
    return normpath(doc.replace("\\", "/"))


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


def _overlap(first: str, second: str) -> int:
    """The length of the longest run of words that ends `first` and starts `second`."""
    opening = second[: second.find(" ", 1) + 1]
    at = first.find(opening, max(0, len(first) - len(second)))
    while at >= 0:
        if second.startswith(first[at:]):
            return len(first) - at - 1
        at = first.find(opening, at + 1)
    return 0
