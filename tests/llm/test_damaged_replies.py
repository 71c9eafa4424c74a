"""Whatever a model's server sends, it is read into something that can be stored, or refused."""

import json
from contextlib import suppress

from hypothesis import given
from pydantic_core import to_json

from calibrant.domain.model import ModelSpec
from calibrant.domain.score import Score
from calibrant.llm.anthropic_wire import AnthropicWire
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
