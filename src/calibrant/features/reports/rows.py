"""What summaries, comparisons and gates all do with a run's rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from calibrant.domain.case import Case
from calibrant.domain.result import Result, Row
from calibrant.domain.run import Evidence
from calibrant.domain.text import shortened

_LONGEST_TEXT = 600


def by_test(evidence: Evidence) -> Iterator[tuple[Case, list[Row]]]:
    """Each test with its repeats. This reads the whole run."""
    for _, repeats in groupby(evidence.rows(), key=lambda row: row.case.id):
        rows = list(repeats)
        yield rows[0].case, rows


def average(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def shorten(text: str) -> str:
    return shortened(text, _LONGEST_TEXT)


def answer_text(result: Result) -> str | None:
    return shorten(result.answer.text) if result.answer else None


def lost_points(result: Result) -> list[str]:
    """Why a result fell short of 1: its error, or `KEY: reasoning` with the lowest scorer first."""
    if result.status == "error":
        return [shorten(result.error or "The system gave no answer.")]
    if result.status == "pending":
        return ["The run ended before this test was graded."]
    short = [
        (-1 if score.score is None else score.score, key, score.reasoning)
        for key, score in result.scores.items()
        if score.status != "skipped" and score.score != 1
    ]
    return [
        shorten(f"{key}: {reasoning or ('failed' if value < 0 else f'scored {value:.2f}')}")
        for value, key, reasoning in sorted(short, key=lambda entry: entry[0])
    ]
