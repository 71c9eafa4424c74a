"""Finding text that repeats a test's source, but with another answer: an outdated copy."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from calibrant.domain.case import Case, Span, question_text
from calibrant.domain.text import words
from calibrant.rag.prose import prose_spans
from calibrant.rag.terms import read_query
from calibrant.scorers.sources import DocumentNames

_ALIKE = 0.6
"""The share of their words that two sentences have in common, if one is a copy of the other."""
_ALIKE_ALONE = 0.85
"""The same, leaving the answer out, for a sentence with no copied neighbour to vouch for it."""
_COPIED_WORDS = 20
"""With fewer words than this, neighbouring sentences may be alike by chance."""
_STRIDES = sorted(((a, b) for a in (1, 2, 3) for b in (1, 2, 3)), key=sum)
"""Two sentences in a row may have been added, dropped or rewritten."""


class Place(NamedTuple):
    doc: str
    span: Span

    def overlaps(self, other: "Place") -> bool:
        return (
            self.doc == other.doc and self.span[0] < other.span[1] and other.span[0] < self.span[1]
        )


class Copy(NamedTuple):
    place: Place
    original: Place


class _Document:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.spans = prose_spans(text)
        self.words = [words(text[start:end]) for start, end in self.spans]
        self.sets = list(map(frozenset, self.words))

    def within(self, span: Span) -> range:
        first = bisect_right(self.spans, span[0], key=lambda each: each[1])
        return range(first, bisect_left(self.spans, span[1], key=lambda each: each[0]))

    def place(self, first: int, last: int) -> Place:
        return Place(self.name, (self.spans[first][0], self.spans[last][1]))

    def says(self, phrase: list[str], sentences: range) -> bool:
        text = " ".join(word for at in sentences for word in self.words[at])
        return f" {' '.join(phrase)} " in f" {text} "


class CopyFinder:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._names = DocumentNames(texts)
        self._document = cache(lambda doc: _Document(doc, texts[doc]))

    def sources(self, case: Case, found: list[Place]) -> list[Place]:
        """The sentences that hold the right answer: in the test's source, or else in `found`."""
        doc = self._names.find(case.doc) if case.doc else None
        if doc and case.span:
            named = Place(doc, case.span)
            return list(self._holding_a_reference(case, [named])) or [named]
        return list(self._holding_a_reference(case, [e for e in found if doc in (None, e.doc)]))

    def copy_in(self, chunk: Place, source: Place, case: Case) -> Copy | None:
        """The whole of the copy, which may reach beyond the chunk."""
        ours, theirs = self._document(chunk.doc), self._document(source.doc)
        answering = theirs.within(source.span)
        nearby = range(max(answering.start - 2, 0), min(answering.stop + 2, len(theirs.spans)))
        seeds = [
            (_likeness(ours.sets[at], theirs.sets[other]) * len(ours.sets[at]), at, other)
            for at in ours.within(chunk.span)
            for other in nearby
            if _are_alike(ours, at, theirs, other)
        ]
        if not (seeds and answering):
            return None
        _, at, other = max(seeds)
        pairs = [*_walk(ours, at, theirs, other, -1)][::-1]
        pairs += [(at, other), *_walk(ours, at, theirs, other, 1)]
        twins = [(at, other) for at, other in pairs if other in answering]
        (first, their_first), (last, their_last) = pairs[0], pairs[-1]
        place, original = ours.place(first, last), theirs.place(their_first, their_last)
        answers = [words(each) for each in case.references] or [
            words(self._texts[source.doc][slice(*source.span)])
        ]
        is_long = len(pairs) > 1 and sum(len(ours.words[at]) for at, _ in pairs) >= _COPIED_WORDS
        if place.overlaps(original) or place.overlaps(source):
            return None
        if not twins:  # The answering sentence itself may have been rewritten past recognition.
            differs = is_long and not any(ours.says(e, range(first, last + 1)) for e in answers)
            return Copy(place, original) if differs else None
        twin = range(twins[0][0], twins[-1][0] + 1)
        if any(ours.says(answer, twin) for answer in answers):
            return None
        said = frozenset().union(*(ours.sets[at] for at in twin))
        rest = frozenset().union(*(theirs.sets[other] for _, other in twins)).difference(*answers)
        asked = words(" ".join(read_query(question_text(case.question))[0]))
        # A like sentence about another plan or product lacks a word of the question.
        if rest.intersection(asked) - said and not is_long:
            return None
        if is_long or (rest and len(rest & said) / len(rest) >= _ALIKE_ALONE):
            return Copy(place, original)
        return None

    def _holding_a_reference(self, case: Case, places: list[Place]) -> Iterator[Place]:
        """A reference is often worded otherwise than its source, so most of its words will do."""
        references = [set(each) for each in map(words, case.references) if each]
        for place in places:
            document = self._document(place.doc)
            for at in document.within(place.span):
                if any(len(each & document.sets[at]) >= 0.8 * len(each) for each in references):
                    yield document.place(at, at)


def _walk(
    ours: _Document, at: int, theirs: _Document, other: int, direction: int
) -> Iterator[tuple[int, int]]:
    """The further pairs of like sentences, going through both documents in step."""
    while True:
        ahead = ((at + direction * a, other + direction * b) for a, b in _STRIDES)
        pair = next((each for each in ahead if _are_alike(ours, each[0], theirs, each[1])), None)
        if pair is None:
            return
        yield pair
        at, other = pair


def _are_alike(ours: _Document, at: int, theirs: _Document, other: int) -> bool:
    if not (0 <= at < len(ours.sets) and 0 <= other < len(theirs.sets)):
        return False
    is_itself = ours is theirs and at == other
    return not is_itself and _likeness(ours.sets[at], theirs.sets[other]) >= _ALIKE


def _likeness(a: frozenset[str], b: frozenset[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b)) if a and b else 0.0
