"""What retrieval should find for a test, and which contexts hold it.

A source is measured along its own length, never in chunks, so a score means the same at any
chunk size. The retrieval scorers and the diagnosis all start from `Source.gains`.
"""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from posixpath import normpath

from calibrant.domain.answer import Context
from calibrant.domain.case import Case, Span
from calibrant.domain.text import is_unspaced, words
from calibrant.scorers.wording import quoted

# Splitters drop the blank line between two chunks.
_GAP_CHARS = 4
# Fewer words than this at the edge of a context may agree with a passage by chance.
_TELLING_WORDS = 4
# A path that starts outside the documents' folder: /srv/, ~/, ../, C:/ or https:/.
_FROM_OUTSIDE = re.compile(r"(?:~|\.\.|[A-Za-z][A-Za-z0-9+]*:)?/")

Gains = dict[int, int]
"""For each context that holds some of a source, by position: how much of that is new."""


class Source(ABC):
    label: str
    """How a reasoning names it."""
    length: int = 1
    is_divisible: bool = False
    """It is a stretch of text, of which a context can hold a part."""
    is_exact: bool = True
    """A context that holds it holds what the answer needs, not just the right document."""
    _gap: int = 0
    """How much may be missing between two parts."""

    @abstractmethod
    def _parts(self, contexts: Sequence[Context]) -> Iterable[tuple[int, Span]]:
        """Each stretch of the source that a context holds, after the context's position."""

    @abstractmethod
    def is_checkable_in(self, context: Context) -> bool:
        """Whether a context says enough about itself to tell if it holds this source."""

    def gains(self, contexts: Sequence[Context]) -> Gains:
        """They add up to `length` where the contexts hold all of it, alone or together."""
        gains: Gains = {}
        held: list[Span] = []
        covered = 0
        for position, part in self._parts(contexts):
            held = _merged([*held, part], self._gap)
            before, covered = covered, sum(end - start for start, end in held)
            gains[position] = gains.get(position, 0) + covered - before
        return gains

    def share(self, gains: Gains) -> float:
        return sum(gains.values()) / self.length


class DocumentSource(Source):
    """Any part of a document."""

    is_exact = False

    def __init__(self, doc: str) -> None:
        self._doc = self.label = doc

    def is_checkable_in(self, context: Context) -> bool:
        return bool(_doc_of(context))

    def _parts(self, contexts: Sequence[Context]) -> Iterator[tuple[int, Span]]:
        for position in _from_document(self._doc, contexts):
            yield position, (0, 1)


class SpanSource(Source):
    """A span of a document. The text is not read, so a patched chunk still holds its span."""

    is_divisible = True
    _gap = _GAP_CHARS

    def __init__(self, doc: str, span: Span) -> None:
        self._doc, self._span = doc, span
        self.length = span[1] - span[0]
        self.label = f"{doc} [{span[0]}, {span[1]})"

    def is_checkable_in(self, context: Context) -> bool:
        is_placed = context.span is not None or not _from_document(self._doc, [context])
        return bool(_doc_of(context)) and is_placed

    def _parts(self, contexts: Sequence[Context]) -> Iterator[tuple[int, Span]]:
        for position in _from_document(self._doc, contexts):
            if span := contexts[position].span:
                start, end = max(span[0], self._span[0]), min(span[1], self._span[1])
                if start < end:
                    yield position, (start, end)


class IdSource(Source):
    """A context with a given id, or from a document of that name."""

    def __init__(self, context_id: str) -> None:
        self.label = context_id

    def is_checkable_in(self, context: Context) -> bool:
        return bool(_doc_of(context))

    def _parts(self, contexts: Sequence[Context]) -> Iterator[tuple[int, Span]]:
        named = _from_document(self.label, contexts)
        for position, context in enumerate(contexts):
            if context.id == self.label or (context.doc and position in named):
                yield position, (0, 1)


class PassageSource(Source):
    """Quoted text, compared by its words, so that spacing, case and markup do not matter."""

    is_divisible = True

    def __init__(self, passage: str) -> None:
        self.label = quoted(passage)
        self._text = _spaced(passage)
        self.length = len(self._text)

    def is_checkable_in(self, context: Context) -> bool:
        return bool(context.text)

    def _parts(self, contexts: Sequence[Context]) -> list[tuple[int, Span]]:
        found = [
            (position, part)
            for position, context in enumerate(contexts)
            for part in self._matches(_spaced(context.text))
        ]
        telling = {part for _, part in found if self._is_telling(part)}
        sure = _merged(telling)
        runs = [run for run in _merged(part for _, part in found) if self._is_telling(run)]
        # A word or two count only where they join up with other parts, and fill what those lack.
        return [
            (position, part)
            for position, part in found
            if part in telling or (_is_within(part, runs) and not _is_within(part, sure))
        ]

    def _matches(self, text: str) -> Iterator[Span]:
        """All of the passage, or its start, middle or end where a chunk was cut, even mid-word."""
        passage = self._text
        if not text:
            return
        if f" {passage} " in f" {text} ":
            yield 0, self.length
            return
        at = passage.find(text)
        while at >= 0:
            yield self._with_space(at, at + len(text))
            at = passage.find(text, at + len(text))
        if head := _overlap(text, passage):
            yield self._with_space(0, head)
        if tail := _overlap(text[::-1], passage[::-1]):
            yield self.length - tail, self.length

    def _with_space(self, start: int, end: int) -> Span:
        """So that parts which were cut between two words meet exactly."""
        return start, end + self._text.startswith(" ", end)

    def _is_telling(self, part: Span) -> bool:
        if part == (0, self.length):
            return True
        pieces = self._text[part[0] : part[1]].split(maxsplit=2 * _TELLING_WORDS)
        # In Chinese, a word is about two characters.
        return sum(0.5 if is_unspaced(piece) else 1 for piece in pieces) >= _TELLING_WORDS


class DocumentNames:
    """Finds the one of many documents that a test means, as `_from_document` does in contexts."""

    def __init__(self, docs: Iterable[str]) -> None:
        self._by_path = {_path(doc): doc for doc in docs}

    def find(self, doc: str) -> str | None:
        path = _path(doc)
        endings = [path]
        if _FROM_OUTSIDE.match(path):
            endings += [path[slash.end() :] for slash in re.finditer("/", path)]
        return next((self._by_path[each] for each in endings if each in self._by_path), None)


def has_source(case: Case) -> bool:
    return bool(case.doc or case.context_ids or case.passages)


def sources_of(case: Case, contexts: Sequence[Context]) -> list[Source]:
    """The test's sources, in the most exact form that these contexts can be checked against.

    Empty if there is none: the test names documents, say, and the contexts are bare text.
    """
    are_named = not contexts or any(map(_doc_of, contexts))
    are_placed = not contexts or any(each.span for each in contexts)
    have_text = not contexts or any(each.text for each in contexts)
    # docs/a.md may or may not be the test's a.md. Its words tell, if the test quotes them.
    is_in_doubt = bool(case.passages and have_text and namesake_of(case, contexts))
    if case.doc and case.span and are_named and are_placed and not is_in_doubt:
        return [SpanSource(case.doc, case.span)]
    if case.context_ids and are_named:
        return [IdSource(each) for each in dict.fromkeys(case.context_ids)]
    passages = {text: each for each in case.passages if (text := _spaced(each))}
    if passages and have_text:
        return [PassageSource(each) for each in passages.values()]
    if case.doc and are_named:
        return [DocumentSource(case.doc)]
    return []


def namesake_of(case: Case, contexts: Sequence[Context]) -> str | None:
    """A context's document that is not the test's, though one's path is the end of the other's."""
    if not case.doc or _from_document(case.doc, contexts):
        return None
    wanted = _path(case.doc)
    for doc in map(_doc_of, contexts):
        if _path(doc).endswith(f"/{wanted}") or wanted.endswith(f"/{_path(doc)}"):
            return doc
    return None


def _doc_of(context: Context) -> str:
    return context.doc or context.id or ""


def _from_document(doc: str, contexts: Sequence[Context]) -> list[int]:
    """The positions of the contexts that come from `doc`, however its path is spelled."""
    wanted = _path(doc)
    paths = [_path(_doc_of(context)) for context in contexts]
    if wanted not in paths:
        alike = [path for path in paths if _ends_in(path, wanted) or _ends_in(wanted, path)]
        # Of /kb/a.md and /kb/old/a.md, the first is the one that a test calls a.md.
        wanted = min(alike, key=lambda path: abs(len(path) - len(wanted)), default=wanted)
    return [position for position, path in enumerate(paths) if path == wanted]


@lru_cache(maxsize=4096)
def _path(doc: str) -> str:
    return normpath(unicodedata.normalize("NFC", doc).replace("\\", "/"))


def _ends_in(full: str, relative: str) -> bool:
    """Two relative paths must be equal: old/a.md is another document than a.md."""
    return full.endswith(f"/{relative}") and _FROM_OUTSIDE.match(full) is not None


# Each retrieval scorer, and then the diagnosis, reads the same few contexts.
@lru_cache(maxsize=128)
def _spaced(text: str) -> str:
    return " ".join(words(text))


def _overlap(text: str, passage: str) -> int:
    """The length of the longest end of `text`, from a word's start, that `passage` starts with."""
    ending, opening = f" {text}"[-len(passage) :], f" {passage[0]}"
    at = ending.find(opening)
    while at >= 0:
        if passage.startswith(ending[at + 1 :]):
            return len(ending) - at - 1
        at = ending.find(opening, at + 1)
    return 0


def _merged(parts: Iterable[Span], gap: int = 0) -> list[Span]:
    runs: list[Span] = []
    for start, end in sorted(parts):
        if runs and start <= runs[-1][1] + gap:
            runs[-1] = runs[-1][0], max(runs[-1][1], end)
        else:
            runs.append((start, end))
    return runs


def _is_within(part: Span, runs: Iterable[Span]) -> bool:
    return any(start <= part[0] and part[1] <= end for start, end in runs)
