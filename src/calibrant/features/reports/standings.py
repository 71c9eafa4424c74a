"""The comparisons worth showing for the runs of one command."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from math import comb

from calibrant.domain.findings import Comparison
from calibrant.domain.run import Evidence
from calibrant.features.reports.comparison import NotComparableError, compare_sheets
from calibrant.features.reports.score_sheet import ScoreSheet


def standings(runs: Sequence[Evidence]) -> list[Comparison]:
    """Of two runs, the second minus the first. Of more, each minus the next one down by score.

    Pairs that cannot be compared are left out, and so are runs without a score.
    """
    if len(runs) < 2:
        return []
    sheets = [sheet for sheet in map(ScoreSheet, runs) if sheet.score is not None]
    if len(runs) == 2:
        sheets.reverse()
    else:
        sheets.sort(key=lambda sheet: sheet.score or 0, reverse=True)
    # The scores themselves chose the neighbours, so every pair has in effect been looked at.
    among = comb(len(sheets), 2)
    comparisons = []
    for a, b in pairwise(sheets):
        with suppress(NotComparableError):
            comparisons.append(compare_sheets(a, b, among=among))
    return comparisons
