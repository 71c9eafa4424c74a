"""A seeded split of a suite: tests to search on, tests to select on, and tests held out."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from calibrant.domain.case import Case, question_text
from calibrant.domain.record import digest
from calibrant.domain.text import words
from calibrant.errors import InputError
from calibrant.features.tuning.linking import linked_sets

SplitBy = Literal["group", "question"]

LEAST_TESTS = 10
LEAST_GROUPS = 5
_SHARES = (0.40, 0.25, 0.35)


class Split(NamedTuple):
    """Each part takes turns among its groups, so that its first few tests are a fair sample."""

    search: list[Case]
    selection: list[Case]
    held_out: list[Case]


def split_tests(tests: Iterable[Case], seed: int = 0, by: SplitBy = "group") -> Split:
    """Copies of a question stay together, and with `group` so do the tests of a group.

    The order of the tests does not matter. Raises `InputError` if they are too few.
    """
    cases = sorted(tests, key=lambda case: digest([seed, case.id]))
    units = _units(cases, by)
    _require_enough(len(cases), len(units), by)
    units.sort(key=lambda unit: digest([seed, "unit", min(case.id for case in unit)]))
    parts: list[list[list[Case]]] = [[], [], []]
    sizes = [0, 0, 0]
    outsize = _outsize(units)
    for number in sorted(range(len(units)), key=lambda number: number not in outsize):
        unit, open_parts = units[number], range(2 if number in outsize else 3)
        emptiest = min(open_parts, key=lambda at: (sizes[at] / _SHARES[at], -_SHARES[at]))
        parts[emptiest].append(unit)
        sizes[emptiest] += len(unit)
    return Split(*map(_interleaved, parts))


def never_held_out(tests: Iterable[Case]) -> list[Case]:
    """The tests of groups too large to hold out. A split by group says nothing of their gain."""
    units = _units(tests, "group")
    return [case for number in _outsize(units) for case in units[number]]


def cluster_count(tests: Iterable[Case]) -> int:
    return len({case.cluster or case.id for case in tests})


def _units(cases: Iterable[Case], by: SplitBy) -> list[list[Case]]:
    entries = ((case, _wording(case), case.group if by == "group" else None) for case in cases)
    return list(linked_sets(entries).values())


def _outsize(units: list[list[Case]]) -> set[int]:
    """Groups that are not held out: each would swamp the rest, and leave no useful interval."""
    test_count = sum(map(len, units))
    least = max(test_count * _SHARES[2] / 5, 2 * test_count / len(units))
    room, chosen = test_count / 2, set()
    for number in sorted(range(len(units)), key=lambda number: -len(units[number])):
        if len(units[number]) <= least or room <= 0:
            break
        chosen.add(number)
        room -= len(units[number])
    return chosen


def _wording(case: Case) -> str:
    text = question_text(case.question)
    return " ".join(words(text)) or text


def _interleaved(units: list[list[Case]]) -> list[Case]:
    placed = [
        ((at + (number + 1) / (len(units) + 1)) / len(unit), case)
        for number, unit in enumerate(units)
        for at, case in enumerate(unit)
    ]
    return [case for _, case in sorted(placed, key=lambda each: each[0])]


def _require_enough(test_count: int, unit_count: int, by: SplitBy) -> None:
    why = (
        "A tuner searches on some tests, selects on others, and reports its gain on the rest. "
        "Nothing was spent."
    )
    if test_count < LEAST_TESTS:
        raise InputError(
            f"The suite is too small to split: it needs {LEAST_TESTS} tests, and has {test_count}. "
            f"{why} Add tests, or write some with `calibrant generate DOCS`.",
            field="tests",
        )
    if unit_count < LEAST_GROUPS:
        units = "groups" if by == "group" else "different questions"
        advice = "Add tests, or give them finer groups." if by == "group" else "Add questions."
        raise InputError(
            f"The suite is too small to split: it needs {LEAST_GROUPS} {units}, and has "
            f"{unit_count}. {why} {advice}",
            field="tests",
        )
