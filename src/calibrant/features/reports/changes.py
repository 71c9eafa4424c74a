"""The tests that moved most between two runs, with their texts."""

import heapq
from collections.abc import Collection
from typing import NamedTuple

from calibrant.domain.case import question_text
from calibrant.domain.findings import Change
from calibrant.domain.result import Row
from calibrant.features.reports.pairing import Pairing
from calibrant.features.reports.rows import answer_text, by_test, lost_points, shorten
from calibrant.features.reports.score_sheet import ScoreSheet
from calibrant.stats.inputs import ROUNDING


class Changes(NamedTuple):
    regressed_count: int
    improved_count: int
    regressions: list[Change]
    improvements: list[Change]


def find_changes(pairing: Pairing, limit: int) -> Changes:
    """Reads each run again, but only as far as the last test that is listed."""
    gaps = pairing.overall.values
    losses = [index for index, gap in enumerate(gaps) if gap < -ROUNDING]
    gains = [index for index, gap in enumerate(gaps) if gap > ROUNDING]
    worst = heapq.nsmallest(limit, losses, key=gaps.__getitem__)
    best = heapq.nlargest(limit, gains, key=gaps.__getitem__)
    wanted = {pairing.ids[index] for index in worst + best}
    rows_a, rows_b = _repeats(pairing.a, wanted), _repeats(pairing.b, wanted)

    def change(index: int) -> Change:
        test_id, a_lost = pairing.ids[index], gaps[index] < 0
        # Of several repeats, show the two that differ most in the direction of the change.
        row_a = (min if a_lost else max)(rows_a[test_id], key=_score)
        row_b = (max if a_lost else min)(rows_b[test_id], key=_score)
        lower = (row_a if a_lost else row_b).result
        return Change(
            test_id=test_id,
            question=shorten(question_text(row_a.case.question)),
            score_a=pairing.scores_a[index],
            score_b=pairing.scores_b[index],
            answer_a=answer_text(row_a.result),
            answer_b=answer_text(row_b.result),
            reasons=lost_points(lower),
            diagnosis=lower.diagnosis,
        )

    return Changes(len(losses), len(gains), [*map(change, worst)], [*map(change, best)])


def _repeats(sheet: ScoreSheet, test_ids: Collection[str]) -> dict[str, list[Row]]:
    """For each of these tests, the repeats that entered its score."""
    found: dict[str, list[Row]] = {}
    if not test_ids:
        return found
    for case, rows in by_test(sheet.evidence):
        if case.id in test_ids:
            entered = [
                row
                for row in rows
                if row.result.score is not None or (sheet.strict and row.result.is_missing_work)
            ]
            # A run that is still going may have changed since it was first read.
            found[case.id] = entered or rows
            if len(found) == len(test_ids):
                break
    return found


def _score(row: Row) -> float:
    return row.result.score or 0.0
