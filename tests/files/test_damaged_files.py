"""Whatever is done to a file, its reader gives records that can be stored, or an InputError."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from pydantic_core import to_json

from calibrant.domain.calibration import TableOptions
from calibrant.errors import InputError
from calibrant.files.answers import AnswerTable, read_recorded
from calibrant.files.cases import CaseFile
from calibrant.files.end_user_logs import read_conversations, read_picks
from calibrant.files.formats.yaml_writer import yaml_lines
from calibrant.files.imported_answers import read_answers
from calibrant.files.matchups import MatchupFile
from calibrant.files.project import read_project
from calibrant.files.rating_sheet import read_rating_sheet
from calibrant.files.remarks import Remarks
from calibrant.files.scale import Scale
from calibrant.files.score_table import ScoreTable
from calibrant.files.suite_file import dump_suite, parse_suite
from tests.support.fuzzing import (
    as_bytes,
    chances,
    examples,
    mutated,
    mutated_archive,
    mutated_bytes,
    mutated_data,
)
from tests.support.user_files import write, write_workbook

CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
CONTEXTS = [{"text": "It opens at 9.", "doc": "a.md", "span": [0, 14], "id": "c1"}]
TEST = {"id": "t1", "question": "When?", "references": ["9", "nine"], "doc": "a.md"}
TEST |= {"span": [0, 14], "tags": ["a"], "expectRefusal": False, "metadata": {"k": 1.5}}
TEST |= {"expected_tools": [{"name": "look", "arguments": {"at": 1}}], "passages": ["It opens"]}
PROMPTFOO = {"vars": {"query": "When?"}, "assert": [{"type": "contains-any", "value": ["9", "8"]}]}
ANSWER = {"id": "t1", "system": "a", "question": CHAT, "answer": "At 9", "contexts": CONTEXTS}
ANSWER |= {"retrieved_ids": ["c1"], "latencyMs": 5}
PICK = {"question": "When?", "system_a": "x", "system_b": "y", "human": {"ann": "a", "bo": "tie"}}
PICK |= {"answer_a": "9", "answer_b": "8", "contexts_a": CONTEXTS, "judges": {"j": "b"}}
SCORES = {"id": "t1", "human": [1, 0.5], "judges": {"j": 0.5}, "costs": {"j": 0.01}}
SCORES |= {"answer_length": 9, "offer_reason": "random", "group": "g"}
RATING = {"test_id": "t1", "rater": "ann", "rater_role": "expert", "rating": 1, "duration_ms": 9}

READERS = {
    "tests": (CaseFile, TEST),
    "promptfoo": (CaseFile, PROMPTFOO),
    "promptfoo table": (
        CaseFile,
        {"q": "When?", "__expected": "similar(0.8):9", "__metadata:tags[]": "a,b"},
    ),
    "answers": (lambda path: AnswerTable(path, by="system"), ANSWER),
    "recorded": (read_recorded, ANSWER),
    "imported": (read_answers, ANSWER),
    "matchups": (MatchupFile, PICK),
    "picks": (lambda path: read_picks(path, Remarks("")), PICK),
    "conversations": (
        lambda path: read_conversations(path, Remarks("")),
        {"messages": CHAT, "feedback": "up", "user": "u1"},
    ),
    "scores": (lambda path: ScoreTable("", TableOptions()).read_file(path), SCORES),
    "ratings": (lambda path: read_rating_sheet(path, Scale(), Remarks("")), RATING),
}
SUITE = {
    "name": "support",
    "models": {
        "small": {"model": "m", "base_url": "http://h/v1", "price": {"input": 1, "output": 2}},
        "panel": {"jury": ["small", "ollama:x"]},
    },
    "judge": "small",
    "systems": {
        "docs": {
            "type": "rag",
            "documents": "docs/",
            "patches": [{"doc": "a", "span": [0, 2], "text": "x"}],
        },
        "app": {
            "type": "python",
            "target": "a:b",
            "parameters": {"k": {"value": 2, "min": 1, "max": 4}},
        },
        "api": {
            "type": "http",
            "url": "http://h/?a=${A}",
            "headers": {"A": "b"},
            "body": {"q": "{{question}}"},
        },
        "plain": {"type": "chat", "model": "small", "tools": [{"name": "look"}]},
    },
    "scorers": ["answer-match", {"type": "keyword-inclusion", "keywords": [1.5], "weight": 2}],
    "columns": {"group": "topic"},
    "tests": [TEST | {"topic": "hours"}],
}
PROJECT = 'judge = "a"\n[models.a]\nmodel = "m"\nprice = {input = 1, output = 2.5}\n'


def cell(value):
    return value if isinstance(value, str) else json.dumps(value)


def as_csv(row):
    lines = [
        ['"' + cell(each).replace('"', '""') + '"' for each in line] for line in (row, row.values())
    ]
    return "Title\r\n" + "".join(",".join(line) + "\r\n" for line in lines)


WRITERS = {
    ".csv": as_csv,
    ".jsonl": json.dumps,
    ".json": lambda row: json.dumps({"rows": [row]}, indent=1),
    ".yaml": lambda row: "".join(yaml_lines([row])),
}


def read_or_refuse(read, path):
    with suppress(InputError):
        to_json(list(read(path)))


@pytest.mark.parametrize("reader", READERS)
def test_the_sound_tables_are_read(tmp_path, reader):
    read, row = READERS[reader]
    for suffix in (".json", ".yaml") if row is PROMPTFOO else WRITERS:
        assert list(read(write(tmp_path / f"table{suffix}", WRITERS[suffix](row))))


@examples(100)
@given(chance=chances)
def test_a_damaged_table(tmp_path, chance):
    for read, row in READERS.values():
        suffix = chance.choice(list(WRITERS))
        column = chance.choice(list(row))
        odd = WRITERS[suffix](row | {column: mutated_data(row[column], chance)})
        text = chance.choice([odd, mutated(WRITERS[suffix](row), chance)])
        read_or_refuse(read, write(tmp_path / f"table{suffix}", as_bytes(text)))


@pytest.fixture(scope="module")
def workbook(tmp_path_factory):
    rows = [["Title"], [*TEST, "n"], [*map(cell, TEST.values()), 0.5]]
    return write_workbook(tmp_path_factory.mktemp("book") / "a.xlsx", Tests=rows).read_bytes()


@examples(60)
@given(chance=chances)
def test_a_damaged_workbook(tmp_path, workbook, chance):
    for content in (mutated_bytes(workbook, chance), mutated_archive(workbook, chance, "xl/")):
        read_or_refuse(CaseFile, write(tmp_path / "table.xlsx", content))


@examples(150)
@given(chance=chances)
def test_a_damaged_suite_is_refused_or_reads_back_the_same(chance):
    def parsed(text, format):
        suite = parse_suite(text, format, source="suite", folder=None)
        return suite.spec, list(suite.cases)

    odd = json.dumps(mutated_data(SUITE, chance))
    for text, format in ((odd, "json"), (mutated("".join(yaml_lines(SUITE)), chance), "yaml")):
        try:
            suite = parsed(text, format)
        except InputError:
            continue
        assert parsed("".join(dump_suite(*suite, format)), format) == suite


@examples(50)
@given(chance=chances)
def test_a_damaged_project_file(tmp_path, chance):
    write(tmp_path / "calibrant.toml", as_bytes(mutated(PROJECT, chance)))
    read_or_refuse(read_project, tmp_path)
