import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from calibrant.domain.case import Case
from calibrant.files.suite_file import dump_suite, parse_suite
from calibrant.files.suite_schema import suite_json_schema

SUITE = {
    "$schema": "suite.schema.json",
    "models": {"small": {"model": "m", "price": {"input": 0, "output": 0}}, "big": "openai:m"},
    "systems": {"plain": {"type": "chat", "model": "small"}},
    "scorers": ["answer-match", {"type": "llm-rubric", "rubric": "Polite.", "weight": 2}],
    "tests": [{"id": 1, "question": "Why?", "references": "Because", "span": [0, 4]}],
}


def test_the_shipped_schema_is_current():
    shipped = Path(__file__).parents[2] / "schemas" / "suite.schema.json"
    assert json.loads(shipped.read_bytes()) == suite_json_schema(), (
        "run: calibrant schema > schemas/suite.schema.json"
    )


def test_it_describes_every_field_of_a_test():
    described = suite_json_schema()["$defs"]["Test"]["properties"]
    assert list(described) == list(Case(question="a").model_dump())


def test_it_accepts_a_suite_and_its_export():
    Draft202012Validator.check_schema(schema := suite_json_schema())
    spec, cases, _ = parse_suite(json.dumps(SUITE), "json", source="s", folder=None)
    for suite in (SUITE, json.loads("".join(dump_suite(spec, cases, "json")))):
        assert list(Draft202012Validator(schema).iter_errors(suite)) == []


@pytest.mark.parametrize("change", [{"treshold": 1}, {"systems": {"a": {"type": "chat"}}}])
def test_it_refuses_what_the_reader_refuses(change):
    assert not Draft202012Validator(suite_json_schema()).is_valid(SUITE | change)
