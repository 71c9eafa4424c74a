"""Every scorer that needs no model gives any text a score, and no clause is too odd to read."""

import asyncio

import pytest
from hypothesis import given

from calibrant.domain.answer import Answer, Context
from calibrant.domain.record import well_formed
from calibrant.scorers.refusal import is_refusal
from tests.support.fuzzing import chances, examples, mutated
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
