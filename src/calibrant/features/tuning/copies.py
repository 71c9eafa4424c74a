"""Finding text that repeats a test's source, but with another answer: an outdated copy."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from calibrant.domain.case import Case, Span, question_text
from calibrant.domain.text import words
from calibrant.features.tuning.places import Place
from calibrant.rag.prose import headings, prose_spans
from calibrant.rag.terms import read_query
from calibrant.scorers.sources import DocumentNames

_ALIKE = 0.6
"""The share of their words that two sentences have in common, if one is a copy of the other."""
_LEAST_SHARED = 4
_ALIKE_ALONE = 0.85
"""The same, leaving the answer out, for a sentence with no copied neighbour to vouch for it."""
_MOST_SUBSTITUTES = 6
"""With more new words, such a sentence says something else, and not the same thing wrongly."""
_VERBATIM = 0.72
"""The share of word pairs that a copied passage keeps. A summary of a passage keeps fewer."""
_COPIED_WORDS = 20
"""With fewer words than this, neighbouring sentences may be alike by chance."""
_LONG_RUN = 8
"""Two sentences that begin or end with so many of the same words are alike, whatever the rest."""
_LONG_SENTENCE = 15
"""A summary does not keep a sentence of so many words just as it is."""
_STRIDES = sorted(((a, b) for a in (1, 2, 3) for b in (1, 2, 3)), key=sum)
"""Two sentences in a row may have been added, dropped or rewritten."""

_Pair = tuple[int, int]
"""The number of a sentence, and that of its like."""


class Copy(NamedTuple):
    place: Place
    original: Place
    substitutes: frozenset[str]
    """The words that it has, and the sentence with the right answer has not."""


class _Document:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.spans = prose_spans(text)
        self.words = [words(text[start:end]) for start, end in self.spans]
        self.sets = list(map(frozenset, self.words))
        self._headings = list(headings(text))

    def within(self, span: Span) -> range:
        first = bisect_right(self.spans, span[0], key=lambda each: each[1])
        return range(first, bisect_left(self.spans, span[1], key=lambda each: each[0]))

    def place(self, sentences: range) -> Place:
        return Place(self.name, (self.spans[sentences[0]][0], self.spans[sentences[-1]][1]))

    def words_in(self, sentences: range) -> list[str]:
        return [word for at in sentences for word in self.words[at]]

    @cached_property
    def title(self) -> list[str]:
        is_titled = self._headings and self._headings[0].span[0] < self.spans[0][1]
        return words(self._headings[0].title) if is_titled else []

    @cached_property
    def subject(self) -> list[str]:
        """What the page says it is about: the start of its title, as its opening repeats it."""
        opening = f" {' '.join(self.words[1])} " if len(self.words) > 1 else ""
        starts = (self.title[:length] for length in range(len(self.title), 0, -1))
        return next((start for start in starts if f" {' '.join(start)} " in opening), [])

    def topic_of(self, sentence: int) -> set[str]:
        """The words of the headings that it stands under."""
        above: dict[int, str] = {}
        for heading in self._headings:
            if heading.span[0] < self.spans[sentence][1]:
                above = {level: title for level, title in above.items() if level < heading.level}
                above[heading.level] = heading.title
        return _uncommon_words(" ".join(above.values()))


class CopyFinder:
    def __init__(self, texts: Mapping[str, str], cases: Iterable[Case]) -> None:
        self._texts = texts
        self._names = DocumentNames(texts)
        self._document = cache(lambda doc: _Document(doc, texts[doc]))
        self._cited: dict[str, list[Span]] = defaultdict(list)
        for case in cases:
            if case.doc and case.span and (doc := self._names.find(case.doc)):
                self._cited[doc].append(case.span)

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
        if _are_about_siblings(ours, theirs):
            return None
        answering = theirs.within(source.span)
        if not (pairs := _aligned(ours, ours.within(chunk.span), theirs, answering)):
            return None
        copied, originals = _ranges(pairs)
        place, original = ours.place(copied), theirs.place(originals)
        if place.overlaps(original) or place.overlaps(source):
            return None
        cited = {at for span in self._cited[chunk.doc] for at in ours.within(span)}
        if any(at in cited for at, _ in pairs):  # Another test takes it for the truth.
            return None
        answers = [*map(words, case.references or [self._texts[source.doc][slice(*source.span)]])]
        our_words, asked = ours.words_in(copied), _uncommon_words(question_text(case.question))
        our_topic, their_topic = ours.topic_of(copied[0]), theirs.topic_of(answering[0])
        # Pages and sections on like things are often written from one template.
        is_related = ours is theirs or not our_topic.isdisjoint(their_topic)
        if is_related and (asked & their_topic).difference(our_topic, our_words):
            return None
        is_passage = _is_copied_passage(ours, theirs, pairs)
        if not (twins := [pair for pair in pairs if pair[1] in answering]):
            # The answering sentence itself may have been rewritten past recognition.
            lacks_answer = not any(set(answer) <= set(our_words) for answer in answers)
            return Copy(place, original, frozenset()) if is_passage and lacks_answer else None
        said, true = map(Counter, (ours.words_in(_ranges(twins)[0]), theirs.words_in(answering)))
        missing, substitutes = set(true - said), frozenset(said).difference(true)
        if not any(missing.intersection(answer) for answer in answers):
            return None
        # A like sentence about another plan or product lacks a word of the question.
        rest = set(true).difference(*answers)
        # A long answer repeats words of the question by chance.
        telling = rest if len(true) - len(rest) > _MOST_SUBSTITUTES else set(true)
        is_sentence = (
            not telling.intersection(asked).difference(said)
            and 0 < len(substitutes) <= _MOST_SUBSTITUTES
            and len(rest.intersection(said)) >= max(_ALIKE_ALONE * len(rest), 1)
        )
        return Copy(place, original, substitutes) if is_passage or is_sentence else None

    def _holding_a_reference(self, case: Case, places: list[Place]) -> Iterator[Place]:
        """A reference is often worded otherwise than its source, so most of its words will do."""
        references = [set(each) for each in map(words, case.references) if each]
        for place in places:
            document = self._document(place.doc)
            for at in document.within(place.span):
                if any(len(each & document.sets[at]) >= 0.8 * len(each) for each in references):
                    yield document.place(range(at, at + 1))


def _are_about_siblings(a: _Document, b: _Document) -> bool:
    """Such as the Model 2 and the Model 2 Pro, whether or not a question says which it means."""
    if not (a.subject and b.subject and a.subject[0] == b.subject[0]):
        return False
    length = max(len(a.subject), len(b.subject))
    return a.title[:length] != b.title[:length]


def _aligned(ours: _Document, within: range, theirs: _Document, around: range) -> list[_Pair]:
    """The run of like sentences that passes through `within`, and through or beside `around`."""
    seeds = [
        (len(ours.sets[at] & theirs.sets[other]), at, other)
        for at in within
        for other in range(around.start - 2, around.stop + 2)
        if _are_alike(ours, at, theirs, other)
    ]
    if not (seeds and around):
        return []
    _, at, other = max(seeds)
    before, after = ([*_walk(ours, at, theirs, other, direction)] for direction in (-1, 1))
    return [*reversed(before), (at, other), *after]


def _ranges(pairs: list[_Pair]) -> tuple[range, range]:
    return range(pairs[0][0], pairs[-1][0] + 1), range(pairs[0][1], pairs[-1][1] + 1)


def _is_copied_passage(ours: _Document, theirs: _Document, pairs: list[_Pair]) -> bool:
    copied, originals = _ranges(pairs)
    our_words = ours.words_in(copied)
    if len(pairs) < 2 or len(our_words) < _COPIED_WORDS:
        return False
    kept = (len(ours.words[at]) for at, other in pairs if ours.words[at] == theirs.words[other])
    return (
        max(kept, default=0) >= _LONG_SENTENCE
        or _share_in_order(our_words, theirs.words_in(originals)) >= _VERBATIM
    )


def _uncommon_words(text: str) -> set[str]:
    return set(words(" ".join(read_query(text)[0])))


def _share_in_order(a: list[str], b: list[str]) -> float:
    ours, theirs = set(pairwise(a)), set(pairwise(b))
    return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)


def _walk(
    ours: _Document, at: int, theirs: _Document, other: int, direction: int
) -> Iterator[_Pair]:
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
    if ours is theirs and at == other:
        return False
    a, b = ours.sets[at], theirs.sets[other]
    shared = len(a & b)
    # Where a long answer gave way to a short one, little is left but what led up to it.
    is_abridged = shared >= max(_LEAST_SHARED, len(a) - 1)
    shares_an_end = shared >= _LONG_RUN and any(
        ours.words[at][end] == theirs.words[other][end]
        for end in (slice(_LONG_RUN), slice(-_LONG_RUN, None))
    )
    return shared > 0 and (is_abridged or shares_an_end or 2 * shared >= _ALIKE * (len(a) + len(b)))
