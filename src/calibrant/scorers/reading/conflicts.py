"""Where a text says otherwise than a claim: another name, number or measure, or the opposite.

`evidence` is the sentences of the text that match the claim, the best first. Each finding
completes "The text says".
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from calibrant.scorers.reading.measures import Measure, is_measure
from calibrant.scorers.reading.statements import Kind, Statement, Unit
from calibrant.scorers.wording import quoted

Evidence = Sequence[Statement]

_DENIAL_REACH = 2
"""In "No refunds are given", the negation is about both telling words."""
_NEARBY = 4
_YEAR = re.compile(r"(?:1[5-9]|2[01])\d\d")


class _Figure(NamedTuple):
    """A number, and the words around it."""

    number: str
    may_be_year: bool
    beside: frozenset[tuple[int, str]]
    """Its neighbours, each with its side."""
    nearby: frozenset[str]
    measure: Measure | None
    subject: str | None
    """The first telling word since the number before it."""

    def likeness(self, other: "_Figure") -> tuple[int, int, bool]:
        shared = len(self.beside & other.beside), len(self.nearby & other.nearby)
        return *shared, self.number == other.number


def opposite(claim: Statement, evidence: Evidence) -> str | None:
    """Only one of the two denies what they both speak of."""
    if claim.has_negation:
        denied = {unit.stem for unit in claim.units if unit.is_denied}
        is_opposite = any(denied & each.stems for each in evidence) and not any(
            claim.stems.intersection(_within_denial(each)) for each in evidence
        )
    else:
        affirmed = {unit.stem for each in evidence for unit in each.units if not unit.is_denied}
        is_opposite = any(
            unit.stem in claim.stems and unit.stem not in affirmed
            for each in evidence[:1]
            for unit in each.units
        )
    return f"the opposite: {quoted(evidence[0].text.rstrip('.。'))}" if is_opposite else None


def other_number(claim: Statement, evidence: Evidence) -> str | None:
    """Another number fits the words around one of the claim's better than that number does.

    So a "14 days" for shipping does not vouch for "returns within 14 days".
    """
    given = list(dict.fromkeys(figure for each in evidence for figure in _figures(each)))
    for ours in dict.fromkeys(_figures(claim)):
        choices = (
            theirs
            for theirs in given
            if theirs.may_be_year == ours.may_be_year
            and (theirs.number == ours.number or _is_rival(theirs, ours, claim))
        )
        best = max(choices, key=ours.likeness, default=ours)
        # "Standard delivery takes 5 days" is untouched by what "Express" takes.
        is_of_another = best.subject not in claim.stems and any(
            theirs.number == ours.number and theirs.subject in claim.stems for theirs in given
        )
        if best.number != ours.number and best.beside & ours.beside and not is_of_another:
            return f"{best.number}, not {ours.number}"
    return None


def other_measure(claim: Statement, evidence: Evidence) -> str | None:
    """The same number counts something else where it best fits the claim: days, not months."""
    given = [figure for each in evidence for figure in _figures(each)]
    for ours in _figures(claim):
        if ours.measure is None:
            continue
        fits = [
            (
                len(ours.nearby & theirs.nearby),
                not ours.measure.meanings.isdisjoint(theirs.measure.meanings),
                theirs.measure.word,
            )
            for theirs in given
            if theirs.measure and theirs.number == ours.number
        ]
        _, is_same, word = max(fits, default=(0, True, ""))
        if not is_same:
            return f"{ours.number} {word}, not {ours.number} {ours.measure.word}"
    return None


def in_place_of(claim: Statement, gap: slice, evidence: Evidence) -> list[Unit]:
    """What the best sentence has between the words that are on either side of a claim's gap."""
    before, after = _neighbours(claim, gap)
    units = evidence[0].units if evidence else []
    for is_shared, run in groupby(range(len(units)), key=lambda at: units[at].stem in claim.stems):
        places = list(run)
        start, stop = places[0], places[-1] + 1
        if (
            not is_shared
            and (before is None or (start > 0 and units[start - 1].stem == before))
            and (after is None or (stop < len(units) and units[stop].stem == after))
        ):
            length = gap.stop - gap.start
            return units[start:stop][-length:] if before is None else units[start:stop][:length]
    return []


def other_name(ours: list[Unit], theirs: list[Unit]) -> str | None:
    is_named = all(unit.kind in (Kind.NAME, Kind.CAPITALISED) for unit in (*ours, *theirs))
    if not (theirs and is_named):
        return None
    return f"{quoted(spelled(theirs))}, not {quoted(spelled(ours))}"


def spelled(units: list[Unit]) -> str:
    joint = "" if any(unit.kind is Kind.CHARACTER for unit in units) else " "
    return joint.join(unit.word for unit in units)


def _within_denial(statement: Statement) -> Iterator[str]:
    for at, unit in enumerate(statement.units):
        if unit.is_denied:
            yield from (each.stem for each in statement.units[at : at + _DENIAL_REACH])


def _is_rival(theirs: _Figure, ours: _Figure, claim: Statement) -> bool:
    """One in another measure is none: 24 months may well be 2 years."""
    if (
        ours.measure
        and theirs.measure
        and ours.measure.meanings.isdisjoint(theirs.measure.meanings)
    ):
        return False
    return theirs.number not in claim.stems


def _figures(statement: Statement) -> Iterator[_Figure]:
    units, subject = statement.units, None
    for at, unit in enumerate(units):
        if unit.kind is Kind.NUMBER:
            # Both ends of "3 to 5 days" stand beside the words around the range.
            gaps = slice(at, at + 1), _numbers_around(units, at)
            sides = [side for gap in gaps for side in enumerate(_neighbours(statement, gap))]
            around = units[max(at - _NEARBY, 0) : at + _NEARBY + 1]
            yield _Figure(
                unit.stem,
                may_be_year=_YEAR.fullmatch(unit.stem) is not None,
                beside=frozenset((side, stem) for side, stem in sides if stem),
                nearby=frozenset(each.stem for each in around if each.kind is not Kind.NUMBER),
                measure=unit.measure,
                subject=subject,
            )
            subject = None
        elif subject is None and not is_measure(unit.word):
            subject = unit.stem


def _numbers_around(units: list[Unit], at: int) -> slice:
    start, stop = at, at + 1
    while start > max(at - _NEARBY, 0) and units[start - 1].kind is Kind.NUMBER:
        start -= 1
    while stop < min(at + _NEARBY + 1, len(units)) and units[stop].kind is Kind.NUMBER:
        stop += 1
    return slice(start, stop)


def _neighbours(claim: Statement, gap: slice) -> tuple[str | None, str | None]:
    before = claim.units[gap.start - 1].stem if gap.start else None
    return before, claim.units[gap.stop].stem if gap.stop < len(claim.units) else None
