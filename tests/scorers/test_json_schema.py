import json

import pytest

from calibrant.errors import InputError
from calibrant.scorers import json_schema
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
    monkeypatch.setattr(json_schema, "SEARCH_SECONDS", 0.05)
    slow = build("json-schema", schema={"pattern": "(a|aa)+$"})
    assert (await grade(slow, json.dumps("a" * 60 + "!"))).status == "failed"
    assert (await grade(build("json-schema"), "[" * 200_000)).status == "failed"
