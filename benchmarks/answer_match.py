"""How often `answer-match` agrees with people, beside plain containment.

    python -m benchmarks.answer_match DATA

DATA holds nq301/data.jsonl and evouna/data.jsonl, whose rows have `group`, `question`,
`references`, `answer` and `human` (1 or 0). The rules were written looking at the rows of the
development half only.
"""

import argparse
import asyncio
from pathlib import Path
from time import process_time

from benchmarks.public_data import (
    Row,
    is_development,
    plain_words,
    read_rows,
)
from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.scorers.answer_match import AnswerMatch
from calibrant.scorers.refusal import is_refusal

DATA_SETS = ("nq301", "evouna")
CUT = 0.5


async def matches(rows: list[Row]) -> list[bool]:
    scorer, verdicts = AnswerMatch(), []
    for row in rows:
        case = Case(question=row["question"], references=row["references"])
        score = await scorer.score(case, Answer(text=row["answer"]))
        verdicts.append((score.score or 0) >= CUT)
    return verdicts


def as_in_a_run(rows: list[Row], verdicts: list[bool]) -> list[bool]:
    """A run gives a refusal 0 before any scorer sees it."""
    pairs = zip(rows, verdicts, strict=True)
    return [verdict and not is_refusal(row["answer"]) for row, verdict in pairs]


def agreement(rows: list[Row], verdicts: list[bool], development: bool | None = None) -> float:
    agreed = [
        verdict == bool(row["human"])
        for row, verdict in zip(rows, verdicts, strict=True)
        if development in (None, is_development(row))
    ]
    return sum(agreed) / len(agreed)


def contains(row: Row) -> bool:
    answer = " ".join(plain_words(row["answer"]))
    return any(" ".join(plain_words(reference)) in answer for reference in row["references"])


def main() -> None:
    parser = argparse.ArgumentParser(description="Agreement of answer-match with people.")
    parser.add_argument("data", type=Path, help="the folder that holds nq301/ and evouna/")
    folder = parser.parse_args().data
    for name in DATA_SETS:
        rows = read_rows(folder / name)
        started = process_time()
        matched = asyncio.run(matches(rows))
        milliseconds = (process_time() - started) * 1000 / len(rows)
        print(f"{name}: {len(rows)} answers, {milliseconds:.2f} ms of CPU each")
        print(f"  {'':28}{'all':>8}{'development':>13}{'held out':>10}")
        for method, verdicts in {
            "containment": [contains(row) for row in rows],
            "answer-match": matched,
            "answer-match, refusals as 0": as_in_a_run(rows, matched),
        }.items():
            both, seen, unseen = (agreement(rows, verdicts, half) for half in (None, True, False))
            print(f"  {method:28}{both:8.1%}{seen:13.1%}{unseen:10.1%}")


if __name__ == "__main__":
    main()
