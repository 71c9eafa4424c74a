"""Whether outdated copies, planted in real documents, are flagged and sound chunks are not.

    python -m benchmarks.flagging DATA [--sets xquad-en covidqa] [--seeds 3]

Five passages, each behind three or more right answers, are copied with every answer in them
changed. The audit sees the search and selection tests of a split by question: about three for each
passage. The held-out tests run on the clean documents, on the planted ones, and on the planted
ones without what was flagged. The system has no model, and the scorer is `answer-match`.
"""

import argparse
import random
import shutil
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from benchmarks.public_data import read_questions, read_tests, write_suite
from benchmarks.scratch import scratch_caller
from calibrant.domain.case import Case
from calibrant.features.runs.lookup import find_run, read_rows
from calibrant.features.tuning.splitting import split_tests
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.audits import start_audit_file
from calibrant.operations.evaluating import run_suite_file

Place = tuple[str, int, int]

PLANTED = 5
LEAST_QUESTIONS = 3
SYSTEMS = {
    "a file each": {"k": 1, "chunk_size": 1000},
    "one archive": {"k": 3, "chunk_size": 500},
}


class Outcome(NamedTuple):
    flagged: int
    sound: int
    clean: float
    planted: float
    excluded: float


def outdated_passages(data: Path, answered: set[str], seed: int) -> list[str]:
    """Each answer gives way to one word, so that a copy is never longer than its original."""
    by_passage, rightly_answered = defaultdict(list), Counter()
    for row in read_questions(data):
        by_passage[row["doc"], *row["passage_span"]].append(row["answer_span"])
        rightly_answered[row["doc"], *row["passage_span"]] += row["id"] in answered
    asked = sorted(place for place, count in rightly_answered.items() if count >= LEAST_QUESTIONS)
    chance, passages = random.Random(seed), []
    for doc, start, end in chance.sample(asked, PLANTED):
        characters = list((data / "docs" / doc).read_text(encoding="utf-8"))
        for first, last in by_passage[doc, start, end]:
            characters[first:last] = [str(chance.randrange(3000, 9000)), *[""] * (last - first - 1)]
        passages.append("".join(characters[start:end]))
    return passages


def plant(docs: Path, passages: list[str], layout: str) -> list[Place]:
    places, texts = [], defaultdict(str)
    for number, passage in enumerate(passages):
        doc = "0-archive.md" if layout == "one archive" else f"0-old-{number}.md"
        places.append((doc, len(texts[doc]), len(texts[doc]) + len(passage)))
        texts[doc] += f"{passage}\n\n"
    for doc, text in texts.items():
        (docs / doc).write_text(text, encoding="utf-8")
    return places


def measure(caller: Caller, data: Path, layout: str, seed: int) -> Outcome:
    folder, tests = caller.folder, read_tests(data)
    held_out_ids = {
        case.id for case in split_tests((Case(**e) for e in tests), seed, "question").held_out
    }
    held_out = [test for test in tests if test["id"] in held_out_ids]
    seen = [test for test in tests if test["id"] not in held_out_ids]
    docs = Path(shutil.copytree(data / "docs", folder / "docs", copy_function=shutil.copyfile))
    docs.chmod(0o755)

    def suite(tests: list[dict[str, Any]], **more: Any) -> Path:
        return write_suite(
            folder, tests, "answer-match", documents="docs", **SYSTEMS[layout], **more
        )

    def score(**more: Any) -> float:
        return run_suite_file(caller, path=suite(held_out, **more)).runs[0].score

    [run] = run_suite_file(caller, path=suite(tests)).runs
    rows = read_rows(caller.workspace, find_run(caller.workspace, run.id))
    scores = {row.case.id: row.result.score for row in rows}
    answered = {test_id for test_id, score in scores.items() if score == 1}
    places = plant(docs, outdated_passages(data, answered, seed), layout)
    chunks = start_audit_file(caller, path=suite(seen)).flagged_chunks
    covered = [
        {
            at
            for at, (doc, start, end) in enumerate(places)
            if doc == e.doc and start < e.span[1] and e.span[0] < end
        }
        for e in chunks
    ]
    return Outcome(
        flagged=len(set().union(*covered)),
        sound=sum(not each for each in covered),
        clean=fmean(scores[test_id] for test_id in held_out_ids),
        planted=score(),
        excluded=score(exclusions=[{"doc": each.doc, "span": each.span} for each in chunks]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Whether planted outdated copies are flagged.")
    parser.add_argument("data", type=Path, help="the folder that holds covidqa/ and xquad-*/")
    parser.add_argument(
        "--sets", nargs="+", default=["xquad-en", "xquad-de", "xquad-zh", "covidqa"]
    )
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print(f"{'':30}{'flagged':>8}{'sound':>7}{'clean':>8}{'planted':>9}{'excluded':>10}")
    for name, layout, seed in product(options.sets, SYSTEMS, range(options.seeds)):
        with scratch_caller() as caller:
            found = measure(caller, options.data / name, layout, seed)
        print(
            f"{name:10}{layout:13}seed {seed:<2}{found.flagged:8}{found.sound:7}"
            f"{found.clean:8.3f}{found.planted:9.3f}{found.excluded:10.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
