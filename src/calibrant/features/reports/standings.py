"""The comparisons worth showing for the runs of one command."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from math import comb

from calibrant.domain.findings import Comparison
from calibrant.domain.run import Evidence
from calibrant.features.reports.comparison import (
    NotComparableError,
    are_graded_alike,
    compare_sheets,
    correct,
    verdict_on,
)
from calibrant.features.reports.pairing import overall_gaps
from calibrant.features.reports.score_sheet import ScoreSheet


def standings(runs: Sequence[Evidence]) -> list[Comparison]:
    """Of two runs, the second minus the first. Of more, each minus the next one down by score.

    Each side then also names all the runs that it is clearly ahead of. Runs without a score are
    left out, and a run is held only against those that it can be compared with.
    """
    if len(runs) < 2:
        return []
    sheets = _scored_sheets(runs)
    if len(runs) == 2:
        return list(_with_neighbours(sheets[::-1], among=1))
    sheets.sort(key=lambda sheet: sheet.score or 0, reverse=True)
    among = comb(len(sheets), 2)
    beaten = _clear_wins(sheets, among)
    return [_naming_wins(comparison, beaten) for comparison in _with_neighbours(sheets, among)]


def _scored_sheets(runs: Sequence[Evidence]) -> list[ScoreSheet]:
    sheets: list[ScoreSheet] = []
    for sheet in map(ScoreSheet, runs):
        if sheet.score is not None:
            if sheets:
                sheet.share_tests_with(sheets[-1])
            sheets.append(sheet)
    return sheets


def _with_neighbours(sheets: Sequence[ScoreSheet], among: int) -> Iterator[Comparison]:
    for place, a in enumerate(sheets, 1):
        for b in sheets[place:]:
            with suppress(NotComparableError):
                yield compare_sheets(a, b, among=among)
                break


def _clear_wins(sheets: Sequence[ScoreSheet], among: int) -> dict[str, list[str]]:
    """Only the verdicts: a whole comparison would read both runs again, for every pair."""
    beaten: dict[str, list[str]] = {sheet.run.id: [] for sheet in sheets}
    for a, b in combinations(sheets, 2):
        if are_graded_alike(a, b) and (gaps := overall_gaps(a, b)):
            verdict = verdict_on(gaps, correct(gaps.p_value, a.run, b.run, among))
            # A run that ranks lower can still win on the tests that both were scored on.
            if verdict != "inconclusive":
                winner, loser = (a, b) if verdict == "better" else (b, a)
                beaten[winner.run.id].append(loser.run.id)
    return beaten


def _naming_wins(comparison: Comparison, beaten: Mapping[str, list[str]]) -> Comparison:
    disclosure = comparison.disclosure
    sides = {
        letter: side.model_copy(update={"clearly_ahead_of": beaten[side.run_id]})
        for letter, side in (("a", disclosure.a), ("b", disclosure.b))
    }
    return comparison.model_copy(update={"disclosure": disclosure.model_copy(update=sides)})
