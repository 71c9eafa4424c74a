"""How far a text bears out a claim, going by its words.

Support starts as the share of the claim's words that the text has, with less credit for a word
that stands far from the rest, and for words in another order. Each number or name that the text
lacks then takes a part of what is left, and so does anything on which it says otherwise.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from operator import mul
from typing import NamedTuple

from calibrant.scorers.reading import conflicts
from calibrant.scorers.reading.citations import without_citations
from calibrant.scorers.reading.statements import LITTLE_WORD, Kind, Statement, Unit

_LOOSE_MATCH = 0.7
"""The credit for a word that the text has only far from the rest, or in a related form."""
_ORDER = 0.15
"""The part of the support that depends on neighbouring words staying neighbours."""

# What is left of the support after each finding.
_AFTER_ADDITION = 0.97
"""For each added word, so that a long sentence cannot hide an invented clause."""
_AFTER_DOUBT = 0.7
_AFTER_CHANGE = 0.5
_AFTER_CONFLICT = 0.4

_MOST_SENTENCES = 3
_MOST_PLACES = 200
"""A word is looked up in this many sentences, so that a claim's cost has a bound."""
_ROOT_LETTERS = 5
_PASSAGE_CHARS = 600
_FIRST_PERSON = frozenset(["i", "my", "me", "我"])
_LIST_MARKER = re.compile(r"\d\d?[.):]|[-*+•]")


class Support(NamedTuple):
    share: float
    missing: list[str]
    """The words of the claim that the text lacks."""
    conflict: str | None
    """What the text says otherwise."""
    places: list[int]
    """The sentences that match, the best first."""


class Grounds:
    """What claims are checked against: the statements of one or more texts, indexed."""

    def __init__(self, statements: Sequence[Statement], asked: Collection[str] = ()) -> None:
        """`asked` has the stems of the question, whose names and numbers a claim may repeat."""
        self._statements = statements
        self._asked = asked
        self._places: dict[str, list[int]] = defaultdict(list)
        self._little_words: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()
        self._related: set[str] = set()
        for at, statement in enumerate(statements):
            for stem in statement.stems:
                self._places[stem].append(at)
            self._little_words.update(statement.little_words)
            self._pairs |= statement.pairs
            self._related.update(_related_forms(statement.units))

    def support(self, claim: Statement, *, news_only: bool = False) -> Support:
        """With `news_only`, only the telling words that the question lacks need to be there."""
        places, near = self._best_places(claim)
        evidence = [self._statements[at] for at in places]
        if evidence and _is_quote(claim, evidence[0]):
            return Support(1.0, [], None, places)
        credits = [self._credit(claim.units, at, near) for at in range(len(claim.units))]
        if news_only and not claim.stems.issubset(self._asked):
            share = self._share_of_news(claim, credits)
            credits = [
                credit or unit.stem in self._asked
                for unit, credit in zip(claim.units, credits, strict=True)
            ]
        else:
            share = self._share_of_words(claim, credits)
        conflict = (
            conflicts.opposite(claim, evidence)
            or conflicts.other_number(claim, evidence)
            or conflicts.other_measure(claim, evidence)
        )
        gaps = list(_gaps(credits))
        for gap in gaps:
            ours, theirs = claim.units[gap], conflicts.in_place_of(claim, gap, evidence)
            conflict = conflict or conflicts.other_name(ours, theirs)
            if any(map(self._is_decisive, ours)):
                share *= _AFTER_CHANGE
            elif theirs and ours[0].kind is Kind.CHARACTER:  # no capital tells if it is a name
                share *= _AFTER_DOUBT
        if conflict:
            share *= _AFTER_CONFLICT
        missing = [word for gap in gaps for word in _as_words(claim.units[gap])]
        return Support(share, list(dict.fromkeys(missing)), conflict, places)

    def other_measure(self, claim: Statement) -> str | None:
        places, _ = self._best_places(claim)
        return conflicts.other_measure(claim, [self._statements[at] for at in places])

    def passages(self, places: list[int]) -> list[str]:
        """For a model to read: the best sentence, all that match, and the best in its setting."""
        if not self._statements:
            return []
        best = places[0] if places else 0
        choices = [[best], sorted(places) or [best], self._around(best)]
        texts = (" ".join(self._statements[at].text for at in choice) for choice in choices)
        return list(dict.fromkeys(texts))

    def _around(self, middle: int) -> list[int]:
        passage, room = [middle], _PASSAGE_CHARS - len(self._statements[middle].text)
        for at in (middle - 1, middle + 1, middle - 2, middle + 2):
            if 0 <= at < len(self._statements):
                room -= len(self._statements[at].text)
                passage += [at] * (room > 0)
        return sorted(passage)

    def _best_places(self, claim: Statement) -> tuple[list[int], set[str]]:
        """The few sentences that between them have most of a claim, and its stems in them."""
        wanted = {stem for stem in claim.stems if stem in self._places}
        candidates = sorted({at for stem in wanted for at in self._places[stem][:_MOST_PLACES]})
        places: list[int] = []
        near: set[str] = set()

        def merit(at: int) -> tuple[int, bool, int]:
            statement = self._statements[at]
            is_alike = statement.has_negation == claim.has_negation
            return len(statement.stems & wanted), is_alike, len(statement.pairs & claim.pairs)

        while wanted and len(places) < _MOST_SENTENCES:
            places.append(max(candidates, key=merit))
            near |= self._statements[places[-1]].stems & wanted
            wanted -= near
        return places, near

    def _credit(self, units: list[Unit], at: int, near: set[str]) -> float:
        unit = units[at]
        if unit.stem in near:
            return 1.0
        if unit.kind is Kind.CHARACTER:
            # In a long text nearly every character occurs somewhere, as a part of another word.
            return _LOOSE_MATCH * self._has_neighbour(units, at)
        forms = [unit.stem, unit.word]
        if unit.kind is Kind.WORD:
            forms.append(unit.stem[:_ROOT_LETTERS])
        is_related = unit.kind is not Kind.NUMBER and not self._related.isdisjoint(forms)
        return _LOOSE_MATCH * (is_related or unit.stem in self._places)

    def _has_neighbour(self, units: list[Unit], at: int) -> bool:
        stems = [unit.stem for unit in units[max(at - 1, 0) : at + 2]]
        return not self._pairs.isdisjoint(pairwise(stems))

    def _share_of_words(self, claim: Statement, credits: list[float]) -> float:
        lacking = [word for word in claim.little_words if word not in self._little_words]
        weighed = [(unit.weight, credit) for unit, credit in zip(claim.units, credits, strict=True)]
        lost = sum(weight * (1 - credit) for weight, credit in weighed) + LITTLE_WORD * len(lacking)
        added = sum(weight for weight, credit in weighed if not credit) + len(lacking)
        share: float = max(1 - lost / claim.size, 0.0) * _AFTER_ADDITION**added
        if claim.pairs:
            share *= 1 - _ORDER * len(claim.pairs - self._pairs) / len(claim.pairs)
        # What speakers say of themselves is in no text that has no speaker.
        return share if _FIRST_PERSON.isdisjoint(lacking) else share * _AFTER_DOUBT

    def _share_of_news(self, claim: Statement, credits: list[float]) -> float:
        weights = [unit.weight * (unit.stem not in self._asked) for unit in claim.units]
        share: float = sum(map(mul, weights, credits)) / sum(weights)
        return share

    def _is_decisive(self, unit: Unit) -> bool:
        return unit.kind in (Kind.NAME, Kind.NUMBER) and unit.stem not in self._asked


def _is_quote(claim: Statement, sentence: Statement) -> bool:
    """The whole sentence as it is written, but for its citations and its place in a list."""
    if not claim.stems <= sentence.stems:
        return False
    ours, theirs = claim.text.split(), without_citations(sentence.text).split()
    return ours == theirs or (ours == theirs[1:] and _LIST_MARKER.fullmatch(theirs[0]) is not None)


def _related_forms(units: list[Unit]) -> Iterator[str]:
    """The openings of words, which "deliver" and "delivery" share, and the initials of names."""
    for kind, run in groupby(units, key=lambda unit: unit.kind):
        words = list(run)
        if kind is Kind.NAME and len(words) > 1:
            initials = "".join(unit.word[0] for unit in words)
            yield from (initials, initials[:2], initials[:3])
        yield from (unit.stem[:_ROOT_LETTERS] for unit in words if unit.word.isalpha())


def _as_words(units: list[Unit]) -> Iterator[str]:
    """The parts of a name, and characters in a row, stay together."""
    for kind, run in groupby(units, key=lambda unit: unit.kind):
        if kind in (Kind.NAME, Kind.CHARACTER):
            yield conflicts.spelled(list(run))
        else:
            yield from (unit.word for unit in run)


def _gaps(credits: list[float]) -> Iterator[slice]:
    """Each run of words that the text lacks."""
    for is_found, run in groupby(range(len(credits)), key=lambda at: credits[at] > 0):
        if not is_found:
            places = list(run)
            yield slice(places[0], places[-1] + 1)
