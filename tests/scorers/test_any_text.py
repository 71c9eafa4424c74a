"""Every scorer that needs no model gives any text a score, under any options that it takes."""

import asyncio
import json
from contextlib import suppress

import pytest
from hypothesis import given

from calibrant.domain.answer import Answer, Context
from calibrant.domain.record import well_formed
from calibrant.errors import InputError
from calibrant.files.values import as_data
from calibrant.scorers.refusal import is_refusal
from tests.support.fuzzing import chances, examples, mutated, mutated_data
from tests.support.scoring import build, grade

TEXTS = [
    "I'm sorry, but I cannot help with that. Please ask someone else.",
    "Yes, it costs $1,234.50 [1], or 2 1/2 million per cent, from 3 March 2024 to 01/02/2025.",
    "No: nineteen eighty-four, one hundred and five point two, the twenty-first of May, -1e3 km.",
    "1. Dr. A. Berg doesn't open at 9:00 (source: v1.2.3).\n2. C++ and U.S. rules apply, right?",
    "商店于二〇二四年三月五日开门，百分之三点五，共1.5万亿元。不是周日！",
    '```json\n{"a": [1, {"b": null}]}\n```',
]


@pytest.fixture(scope="module")
def scorers():
    kinds = "answer-match exact-match numeric grounded semantic-match context-recall context-hit"
    own = [build("keyword-inclusion"), build("json-schema", allow_fence=True)]
    return own + [build(kind) for kind in kinds.split()]


@examples(100)
@given(chance=chances)
def test_any_text_is_scored_or_skipped(scorers, chance):
    text = chance.choice(TEXTS)
    start = chance.randrange(len(text))
    said, context, reference = (
        well_formed(mutated(each, chance)) for each in (text, text, text[start : start + 20])
    )
    answer = Answer(text=said, contexts=[Context(text=context)])

    async def check():
        for scorer in scorers:
            score = await grade(scorer, answer, reference, question=text, passages=[reference])
            assert score.status != "failed" or "nested too deeply" in score.reasoning
            score.model_dump_json()

    asyncio.run(check())
    assert not is_refusal(f"It opens at nine. {said}")


SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "properties": {"a": {"$ref": "#/$defs/a"}, "b": {"pattern": "^x", "multipleOf": 0.5}},
    "$defs": {"a": {"type": "array", "uniqueItems": True, "items": {"enum": [1, {"b": None}]}}},
    "patternProperties": {"^c": {"format": "date"}},
    "required": ["a"],
}
OPTIONS = {
    "json-schema": {"schema": SCHEMA, "allow_fence": True},
    "numeric": {"tolerance": 0.5, "relative_tolerance": 0.1},
    "keyword-inclusion": {"keywords": ["a", "b"]},
    "regex": {"pattern": r"(?i)(?P<a>[a-c]{1,3}|\p{L}\d+)\1(?=x)", "negate": True},
    "context-ndcg": {"k": 3},
}


@examples(50)
@given(chance=chances)
def test_any_options_are_refused_or_give_a_score(chance):
    answer = json.dumps(mutated_data({"a": [1, {"b": None}], "b": 1.5, "c": "2024-01-02"}, chance))
    for kind, options in OPTIONS.items():
        name, value = chance.choice([*options.items()])
        odd = mutated(value, chance) if isinstance(value, str) else mutated_data(value, chance)
        with suppress(InputError):
            scorer = build(kind, **options | {name: as_data(odd)})
            given = Answer(text=answer, contexts=[Context(text="It is 1.")])
            asyncio.run(grade(scorer, given, "1", passages=["It is 1."]))
            assert len(scorer.version) == 16
