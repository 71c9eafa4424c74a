"""The text that may lie behind a trial's wrong answers, before anything is run without it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from calibrant.domain.result import Result, Row
from calibrant.domain.score import reaches
from calibrant.domain.text import words
from calibrant.features.tuning.copies import Copy, CopyFinder
from calibrant.features.tuning.places import Place, joined, places_of

REPEATED = 3
"""Behind fewer failures than this, a sound chunk that merely outranks the source is as likely."""


@dataclass
class Suspect:
    place: Place
    chunks: list[Place]
    """Those that it was retrieved in."""
    original: Place | None = None
    """What it is a copy of."""
    failures: set[str] = field(default_factory=set)
    """The tests that retrieved it, and scored low."""
    misled: dict[str, frozenset[str]] = field(default_factory=dict)
    """By test, the words that its answer took from the copy in place of the right ones.

    An answer that gives both the old figure and the new passes most scorers, and is wrong.
    """
    displaced: dict[str, list[Place]] = field(default_factory=dict)
    """By failed test, the sentences with its answer, where none of them was retrieved."""


def find_suspects(rows: list[Row], texts: Mapping[str, str], threshold: float) -> list[Suspect]:
    """Copies first, and then by the number of failures."""
    finder = CopyFinder(texts, (row.case for row in rows))
    copies: list[Suspect] = []
    behind: dict[Place, set[str]] = defaultdict(set)
    needed: list[Place] = []
    for _, case, result in rows:
        if result.answer is None:
            continue
        retrieved = places_of(result.answer.contexts)
        found = retrieved + places_of(result.answer.discarded)
        sources = finder.sources(case, found)
        reached = [source for source in sources if any(map(source.overlaps, retrieved))]
        needed += sources if case.span else reached
        is_wrong = _is_wrong(result, threshold)
        for chunk in retrieved:
            if is_wrong:
                behind[chunk].add(case.id)
            if copy := next(filter(None, (finder.copy_in(chunk, s, case) for s in sources)), None):
                taken = copy.substitutes.intersection(words(result.answer.text))
                if is_wrong or taken:
                    suspect = _suspect_for(copies, copy, chunk)
                    suspect.failures |= {case.id} if is_wrong else set()
                    suspect.misled |= {case.id: taken} if taken else {}
                    suspect.displaced |= {case.id: sources} if is_wrong and not reached else {}
    repeated = [
        Suspect(chunk, [chunk], failures=failures)
        for chunk, failures in behind.items()
        if len(failures) >= REPEATED
        and not any(map(chunk.overlaps, [*needed, *(each.place for each in copies)]))
    ]
    return [*_worst_first(copies), *_worst_first(repeated)]


def _is_wrong(result: Result, threshold: float) -> bool:
    """A low score counts even where the other scorers carry the test over its threshold."""
    scores = (each.score for each in result.scores.values() if each.score is not None)
    return any(not reaches(score, threshold) for score in scores)


def _suspect_for(suspects: list[Suspect], copy: Copy, chunk: Place) -> Suspect:
    suspect = next((each for each in suspects if each.place.overlaps(copy.place)), None)
    if suspect is None:
        suspects.append(suspect := Suspect(copy.place, [], copy.original))
    suspect.place = joined([suspect.place, copy.place])
    suspect.chunks.append(chunk)
    return suspect


def _worst_first(suspects: list[Suspect]) -> list[Suspect]:
    return sorted(suspects, key=lambda each: (-len(each.failures), each.place))
