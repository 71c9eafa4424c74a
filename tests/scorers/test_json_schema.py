import json

import pytest
from jsonschema import Draft202012Validator

from calibrant.errors import InputError
from calibrant.scorers import schema_keywords
from tests.support.model_server import ModelServer
from tests.support.scoring import build, grade

SCHEMA = {
    "type": "object",
    "required": ["age"],
    "properties": {"age": {"$ref": "#/$defs/age"}, "code": {"pattern": "^[A-Z]+$"}},
    "$defs": {"age": {"type": "integer"}},
}


@pytest.mark.parametrize(
    ("answer", "score"), [('{"a": 1}', 1), ("null", 1), ("{'a': 1}", 0), ("NaN", 0), ("", 0)]
)
async def test_valid_json(answer, score):
    assert (await grade(build("json-schema"), answer)).score == score


async def test_a_code_fence_is_allowed_on_request():
    fenced = "```json\n[1]\n```"
    assert "allow_fence" in (await grade(build("json-schema"), fenced)).reasoning
    assert (await grade(build("json-schema", allow_fence=True), fenced)).score == 1


async def test_the_reasoning_says_where_the_answer_breaks_the_schema():
    scorer = build("json-schema", schema=SCHEMA)
    assert (await grade(scorer, '{"age": 3, "code": "AB"}')).score == 1
    verdict = await grade(scorer, '{"age": "3", "code": "x"}')
    assert verdict.score == 0
    assert "$.age" in verdict.reasoning
    assert "$.code" in verdict.reasoning


def test_a_schema_file_counts_by_its_content(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(SCHEMA), encoding="utf-8-sig")
    from_file = build("json-schema", tmp_path, schema="s.json")
    assert from_file.version == build("json-schema", schema=SCHEMA).version
    with pytest.raises(InputError, match="inline"):
        build("json-schema", None, schema=str(tmp_path / "s.json"))
    with pytest.raises(InputError, match="relative to the suite"):
        build("json-schema", tmp_path, schema="absent.json")


def test_a_remote_reference_is_refused_and_not_fetched():
    with ModelServer(lambda request: "{}") as server:
        with pytest.raises(InputError, match="Nothing is fetched"):
            build("json-schema", schema={"items": {"$ref": f"{server.url}/s.json"}})
        assert not server.requests


async def test_what_cannot_be_checked_fails(monkeypatch):
    monkeypatch.setattr(schema_keywords, "SEARCH_SECONDS", 0.05)
    slow = build("json-schema", schema={"pattern": "(a|aa)+$"})
    assert (await grade(slow, json.dumps("a" * 60 + "!"))).status == "failed"
    assert (await grade(build("json-schema"), "[" * 200_000)).status == "failed"


@pytest.mark.parametrize("also", [{}, {"additionalProperties": False}])
async def test_a_pattern_for_names_has_the_same_time_limit(monkeypatch, also):
    monkeypatch.setattr(schema_keywords, "SEARCH_SECONDS", 0.05)
    slow = build("json-schema", schema=also | {"patternProperties": {"(a|aa)+$": {}}})
    assert (await grade(slow, json.dumps({"a" * 60 + "!": 1}))).status == "failed"


async def test_references_that_fan_out_are_given_up_on(monkeypatch):
    monkeypatch.setattr(schema_keywords, "CHECK_SECONDS", 0.05)
    levels = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    schema = {"$ref": "#/$defs/d0", "$defs": levels | {"d40": {"type": "integer"}}}
    assert "took more than" in (await grade(build("json-schema", schema=schema), "1")).reasoning


@pytest.mark.parametrize(
    "value",
    [
        {"id": "a", "x-a": 1},
        {"x-a": "one"},
        {"other": 1},
        [1, 1.0],
        [1, True],
        [{"a": [1]}, {"a": [1]}],
        [{"a": [1]}, {"a": [True]}],
    ],
)
async def test_the_timed_keywords_agree_with_the_librarys(value):
    schema = {
        "properties": {"id": {}},
        "patternProperties": {"^x-": {"type": "integer"}},
        "additionalProperties": False,
        "uniqueItems": True,
    }
    score = await grade(build("json-schema", schema=schema), json.dumps(value))
    assert score.score == Draft202012Validator(schema).is_valid(value)


@pytest.mark.parametrize("schema", [{"$schema": 1}, {"$schema": []}, {"$schema": "http://["}])
def test_an_address_that_is_none_is_named(schema):
    with pytest.raises(InputError, match="not a URL"):
        build("json-schema", schema=schema)
