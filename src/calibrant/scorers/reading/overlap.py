"""How much of a reference an answer gives, when it does not contain the whole of it.

From `ENOUGH` up it is the same answer, said more briefly or in another order. A number, date,
letter or negation that differs makes it another answer, which scores 0.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import product, takewhile
from operator import eq
from typing import NamedTuple

from calibrant.domain.text import is_unspaced, words
from calibrant.scorers.reading.dates import Date
from calibrant.scorers.reading.reply import Reply
from calibrant.scorers.reading.terms import NEGATIONS, Terms, as_line, is_number, read_short_terms
from calibrant.scorers.wording import listed, quoted

ENOUGH = 0.5
_SHORTER_FORM = 0.6
_TOO_LITTLE = 0.4
_REWORDED = 0.9

_NEAR = 3
"""Words this close together belong to one phrase."""
_TIGHT_PHRASE = 4
"""In a reference this short, another word in the place of one makes another answer."""

_MOST_PLACES = 50
"""A word is looked at in this many places, so that time is linear in two long texts."""
_ASIDE = re.compile(r"[(（][^()（）]*+[)）]")
_CAPITALISED = re.compile(r"\b[^\W\d_a-z]\w*")
_ACRONYM = re.compile(r"\b[A-Z]{2,5}\b")
_DOUBLED = re.compile(r"(\w)(?=\1)|[ao](?=e)")


class Match(NamedTuple):
    score: float
    reasoning: str


class _Unit(NamedTuple):
    """A word that carries meaning, or in text without spaces a pair of characters."""

    stem: str
    word: str
    position: int


class Overlap:
    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._units = self._units_of(reply.terms)
        self._positions: dict[str, list[int]] = defaultdict(list)
        for unit in self._units:
            self._positions[unit.stem].append(unit.position)
        question = read_short_terms(reply.question[-1000:], reply.language)
        self._asked = {unit.stem for unit in self._units_of(question)}

    def match(self, reference: str) -> Match | None:
        """None if the answer has nothing of the reference."""
        reply = self._reply
        core = " ".join(_ASIDE.sub(" ", reference).split()) or reference
        if core != reference and reply.contains(core):
            return Match(1, f"The answer contains {quoted(core)}.")
        wanted = read_short_terms(core, reply.language)
        units = self._units_of(wanted)
        if not units or (len(wanted.words) == 1 and not units[0].word.isalpha()):
            return None
        if wanted.line in reply.terms.line:
            return Match(0, f"The answer denies {quoted(core)}.")
        if wanted.dates:
            verdict = self._by_date(wanted, units, quoted(core))
            if verdict is not None:
                return verdict
        return self._by_words(core, wanted, units) or self._by_initials(core, units)

    def _by_date(self, wanted: Terms, units: list[_Unit], shown: str) -> Match | None:
        """None if the answer gives every date of the reference, or no date that is like one."""
        given = [date for readings in self._reply.terms.dates for date in readings]
        stated = {less for date in given for less in product(*((part, None) for part in date))}
        for readings in wanted.dates:
            if not stated.isdisjoint(readings):
                continue
            date = readings[0]
            if any(each.agrees_with(date) for each in given) or self._gives_year_alone(date, given):
                is_mostly_date = len(units) <= _TIGHT_PHRASE
                score = ENOUGH if is_mostly_date else _TOO_LITTLE
                return Match(score, f"The answer gives the date of {shown} only in part.")
            return Match(0, f"The answer does not give the date of {shown}.")
        return None

    def _gives_year_alone(self, date: Date, given: list[Date]) -> bool:
        return str(date.year) in self._positions and all(each.year != date.year for each in given)

    def _by_words(self, reference: str, wanted: Terms, units: list[_Unit]) -> Match | None:
        places = {unit.stem: self._places_of(unit) for unit in units}
        if not any(places.values()):
            return None
        shown = quoted(reference)
        names = set(words(" ".join(_CAPITALISED.findall(reference))))
        found = {
            unit.stem
            for index, unit in enumerate(units)
            if any(
                not self._is_displaced(at, index, units, places, names)
                for at in places[unit.stem][:_MOST_PLACES]
            )
        }
        found |= _joints(units, found)
        if differing := self._decisive_gaps(wanted, units, found):
            where = listed([*map(quoted, differing)])
            return Match(0, f"The answer differs from {shown} at {where}.")
        if self._contradicts(wanted, places):
            return Match(0, f"The answer denies {shown}.")
        return self._by_share(reference, units, places, found, names)

    def _by_share(
        self,
        reference: str,
        units: list[_Unit],
        places: dict[str, list[int]],
        found: set[str],
        names: set[str],
    ) -> Match:
        shown = quoted(reference)
        # Repeating the question earns nothing.
        telling = [unit for unit in units if unit.stem not in self._asked] or units
        missing = [unit.word for unit in telling if unit.stem not in found]
        share = 1 - len(missing) / len(telling)
        if not missing:
            is_respelled = any(places[u.stem] and u.stem not in self._positions for u in telling)
            score = _SHORTER_FORM if is_respelled else _REWORDED
            return Match(score, f"The answer has {shown}, worded a little differently.")
        absent = [unit.word for unit in telling if not places[unit.stem]] or missing
        lacks = f"it lacks {listed([*map(quoted, dict.fromkeys(absent))])}"
        if reference.count(", ") > 1 and len(units) <= 2 * (reference.count(", ") + 1):
            return Match(min(share, _TOO_LITTLE), f"The answer gives part of {shown}; {lacks}.")
        # One character tells 北京大学 from 南京大学, and no space shows where a rival word starts.
        if len(units) <= _TIGHT_PHRASE and is_unspaced(missing[0][0]):
            share = min(share, _TOO_LITTLE)
        # "Lincoln" is Abraham Lincoln, but "new" is not New York.
        is_stray = telling[-1].word in names.intersection(missing) and bool(self._names)
        is_stray &= self._names.isdisjoint(names)
        if share == ENOUGH and (is_stray or self._asked.issuperset(places)):
            share = _TOO_LITTLE
        if share >= ENOUGH:
            return Match(min(share, _REWORDED), f"The answer gives much of {shown}; {lacks}.")
        if self._is_shorter_form(units, found):
            return Match(_SHORTER_FORM, f"The answer is a shorter form of {shown}; {lacks}.")
        return Match(share, f"The answer gives too little of {shown}; {lacks}.")

    def _decisive_gaps(self, wanted: Terms, units: list[_Unit], found: set[str]) -> list[str]:
        """The numbers and negations that are missing; or the letter, as of "vitamin A"."""
        gaps = [u.word for u in units if is_number(u.word) and u.stem not in found]
        if NEGATIONS.isdisjoint(self._reply.terms.present):
            gaps += [word for word in wanted.words if word in NEGATIONS]
        last = wanted.words[-1]
        is_letter = len(last) == 1 and "a" <= last <= "z" and last != "s"
        if is_letter and not is_number(wanted.words[-2:][0]):
            gaps += [last] if as_line(wanted.stems[-2:]) not in self._reply.terms.line else []
        return gaps

    def _contradicts(self, wanted: Terms, places: dict[str, list[int]]) -> bool:
        """Whether the answer says yes for no, or has a word of the reference only after "not"."""
        said = self._reply.terms.words
        if {wanted.words[0], said[0]} == {"yes", "no"}:
            return True
        if not NEGATIONS.isdisjoint(wanted.words):
            return False
        return any(each and all(map(self._is_negated, each)) for each in places.values())

    def _is_negated(self, at: int) -> bool:
        for word in reversed(self._reply.terms.words[max(0, at - _NEAR) : at]):
            if word not in self._reply.stop_words:
                return word in NEGATIONS and (word != "no" or word != self._reply.terms.words[0])
        return False

    def _is_shorter_form(self, units: list[_Unit], found: set[str]) -> bool:
        """Whether all that the answer adds to the question comes from a short reference."""
        own = self._positions.keys() - self._asked or self._positions.keys()
        return own <= found and len(units) <= _TIGHT_PHRASE * len(own)

    def _is_displaced(
        self, at: int, index: int, units: list[_Unit], places: dict[str, list[int]], names: set[str]
    ) -> bool:
        """Whether another word stands beside this one in its neighbour's place.

        The "Smith" of "Jane Smith" is no part of "John Smith", nor the "days" of "14 days" a part
        of "30 days".
        """
        terms = self._reply.terms
        for step in (-1, 1):
            if not (0 <= index + step < len(units) and 0 <= at + step < len(terms.words)):
                continue
            neighbour, rival = units[index + step], terms.words[at + step]
            if neighbour.position != units[index].position + step or is_unspaced(rival):
                continue
            if is_number(neighbour.word) and is_number(rival) and rival != neighbour.word:
                return True
            # A number's unit comes after it.
            start = at if step > 0 and is_number(units[index].word) else at - _NEAR
            if len(units) > _TIGHT_PHRASE or _any_between(
                places[neighbour.stem], start, at + _NEAR
            ):
                continue
            stem = terms.stems[at + step]
            if rival in self._reply.stop_words or stem in places or stem in self._asked:
                continue
            if is_number(rival) or (len(rival) == 1 and neighbour.word.startswith(rival)):
                continue
            if len(neighbour.word) == 1 and rival.startswith(neighbour.word):
                continue
            if neighbour.word not in names or not self._names or rival in self._names:
                return True
        return False

    def _places_of(self, unit: _Unit) -> list[int]:
        """Where the answer has this word, or failing that another spelling of it."""
        if unit.stem in self._positions:
            return self._positions[unit.stem]
        if len(unit.word) < 5 or not unit.word.isalpha():
            return []
        alike = self._by_opening.get(_spelling(unit.word)[:4], [])[:_MOST_PLACES]
        return [other.position for other in alike if _is_variant(unit.word, other.word)]

    def _by_initials(self, reference: str, units: list[_Unit]) -> Match | None:
        initials = "".join(unit.word[0] for unit in units).upper()
        if len(units) > 1 and initials in _ACRONYM.findall(self._reply.text.replace(".", "")):
            return Match(_SHORTER_FORM, f"The answer has {initials}, for {quoted(reference)}.")
        return None

    @cached_property
    def _names(self) -> set[str]:
        return set(words(" ".join(_CAPITALISED.findall(self._reply.text))))

    @cached_property
    def _by_opening(self) -> dict[str, list[_Unit]]:
        index = defaultdict(list)
        for unit in self._units:
            if len(unit.word) >= 5:
                index[_spelling(unit.word)[:4]].append(unit)
        return index

    def _units_of(self, terms: Terms) -> list[_Unit]:
        units = []
        previous = ""
        for position, (word, stem) in enumerate(zip(terms.words, terms.stems, strict=True)):
            if not word.isascii() and is_unspaced(word):
                if previous:
                    units.append(_Unit(previous + word, previous + word, position))
                previous = word
                continue
            previous = ""
            if word not in self._reply.stop_words:
                units.append(_Unit(stem, word, position))
        return units


def _any_between(positions: list[int], low: int, high: int) -> bool:
    first = bisect_left(positions, low)
    return first < len(positions) and positions[first] <= high


def _joints(units: list[_Unit], found: set[str]) -> set[str]:
    """Pairs of characters that only straddle two pairs that were found."""
    return {
        unit.stem
        for before, unit, after in zip(units, units[1:], units[2:], strict=False)
        if is_unspaced(unit.word[0]) and before.stem in found and after.stem in found
    }


@lru_cache(maxsize=4096)
def _spelling(word: str) -> str:
    """Without what spellings of one word differ in: doubled letters, "ae", "our"."""
    return _DOUBLED.sub("", word).replace("our", "or").replace("z", "s")


def _is_variant(word: str, other: str) -> bool:
    """Two spellings of a word, or two long words that differ only in their endings."""
    shared = sum(1 for _ in takewhile(bool, map(eq, word, other)))
    shorter, longer = sorted((len(word), len(other)))
    is_derived = shared >= 6 and shorter - shared <= 1 and longer - shared <= 3
    return is_derived or _spelling(word) == _spelling(other)
