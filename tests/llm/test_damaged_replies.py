"""Whatever a model's server sends, it is read into something that can be stored, or refused."""

import json
from contextlib import suppress

import numpy as np
from hypothesis import given
from pydantic_core import to_json

from calibrant.domain.model import ModelSpec
from calibrant.domain.score import Score
from calibrant.features.generation.checks import (
    DroppedError,
    check_answer,
    check_question,
    locate_quote,
)
from calibrant.features.generation.passages import Passage
from calibrant.features.generation.prompts import question_request
from calibrant.llm.anthropic_wire import AnthropicWire
from calibrant.llm.hosted_embeddings import _UnusableError, _vectors
from calibrant.llm.json_reply import UnusableReplyError, read_object
from calibrant.llm.openai_wire import OpenAIWire
from calibrant.llm.vertex_wire import VertexWire
from calibrant.llm.wire import MALFORMED
from calibrant.net.bodies import decode
from calibrant.scorers.judged.claims import Faithfulness
from calibrant.scorers.judged.scaled import Correctness
from tests.support.fuzzing import as_bytes, chances, examples, mutated, mutated_data

SPEC = ModelSpec(model="m", base_url="http://127.0.0.1/v1", vertex={"project": "p"})
CALL = {"function": {"name": "look", "arguments": '{"at": 1}'}}
REPLIES = {
    OpenAIWire(SPEC): {
        "model": "m",
        "choices": [
            {
                "finish_reason": "stop",
                "message": {"content": "<think>x</think>9", "refusal": None, "tool_calls": [CALL]},
            }
        ],
        "usage": {
            "prompt_tokens": 9,
            "completion_tokens": 2,
            "prompt_tokens_details": {"cached_tokens": 1},
        },
    },
    AnthropicWire(SPEC): {
        "content": [{"type": "text", "text": "9"}, {"type": "tool_use", "name": "a", "input": {}}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 9, "output_tokens": 2, "cache_read_input_tokens": 1},
    },
    VertexWire(SPEC): {
        "candidates": [
            {"content": {"parts": [{"text": "9"}, {"functionCall": {"name": "a", "args": {}}}]}}
        ],
        "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 2},
    },
}
VERDICTS = {
    Correctness(None): {"reasoning": "It is right.", "score": 0.5},
    Faithfulness(None): {"claims": [{"claim": "It opens.", "reasoning": "Said.", "holds": True}]},
}


def damaged(data, chance):
    odd = json.dumps(mutated_data(data, chance))
    return chance.choice([odd, mutated(json.dumps(data), chance)])


@examples(200)
@given(chance=chances)
def test_a_damaged_completion(chance):
    for wire, reply in REPLIES.items():
        assert wire.read(reply).text == "9"
        try:
            completion = wire.read(decode(as_bytes(damaged(reply, chance))))
        except MALFORMED:
            continue
        assert isinstance(completion.text, str | None)
        assert all(type(count) is int and count >= 0 for count in completion.usage or ())
        to_json(completion)


@examples(200)
@given(chance=chances)
def test_a_damaged_verdict_is_unusable_or_a_share(chance):
    for scorer, verdict in VERDICTS.items():
        with suppress(UnusableReplyError):
            reply = damaged(verdict, chance).encode(errors="replace").decode()
            shown = [damaged(verdict, chance)] if chance.random() < 0.2 else []
            score = Score(**scorer._read(read_object(reply, scorer.verdict_key, shown)))
            assert score.status == "skipped" or 0 <= score.score <= 1
            score.model_dump_json()


@examples(100)
@given(chance=chances)
def test_damaged_embeddings_are_refused_or_finite(chance):
    entries = [{"index": 1, "embedding": [0.5, 1]}, {"index": 0, "embedding": "AACAPwAAgD8="}]
    with suppress(_UnusableError, *MALFORMED):
        vectors = _vectors(decode(as_bytes(damaged(entries, chance))), 2)
        assert len(vectors) == 2
        assert np.isfinite(vectors).all()


@examples(100)
@given(chance=chances)
def test_a_damaged_draft_of_a_test_is_dropped_or_found_in_its_passage(chance):
    passage = Passage("a.md", 0, "The *café* opens at 9. It closes at 5.", "Hours", "", "a.md")
    draft = {"quote": "The cafe opens at 9.", "question": "When does it open?", "answer": 9}
    with suppress(UnusableReplyError, DroppedError):
        read = question_request(passage, "fact", ()).read(damaged(draft, chance))
        check_question(read["question"])
        start, end = locate_quote(read["quote"], passage.text)
        check_answer(read["question"], read["answer"], passage.text[start:end])
        assert 0 <= start < end <= len(passage.text)
