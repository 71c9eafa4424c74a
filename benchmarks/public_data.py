"""Reading the public data sets, and making suites of those that have documents."""

import hashlib
import json
import re
import string
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def read_rows(folder: Path, name: str = "data.jsonl") -> list[Row]:
    with (folder / name).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_questions(folder: Path) -> list[Row]:
    return read_rows(folder, "questions.jsonl")


def is_development(row: Row) -> bool:
    """Rules and constants are chosen looking at this half of the groups only."""
    return hashlib.sha256(str(row["group"]).encode()).digest()[0] % 2 == 0


def plain_words(text: str) -> list[str]:
    """As the usual baselines read a text: without case, punctuation or articles."""
    bare = text.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(?:a|an|the)\b", " ", bare).split()


def read_tests(folder: Path) -> list[Row]:
    kept = ("id", "group", "question", "references", "doc")
    return [
        {key: row[key] for key in kept} | {"span": row["answer_span"]}
        for row in read_questions(folder)
    ]


def write_suite(folder: Path, tests: list[Row], scorer: str, **system: Any) -> Path:
    (folder / "tests.jsonl").write_text("".join(json.dumps(test) + "\n" for test in tests))
    systems = {"docs": {"type": "rag", **system}}
    path = folder / "suite.json"
    path.write_text(json.dumps({"tests": "tests.jsonl", "systems": systems, "scorers": [scorer]}))
    return path
