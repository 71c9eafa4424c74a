import pytest

from calibrant.domain.case import ToolCall
from calibrant.llm.wire import Prompt
from tests.support.model_server import Reply

HELLO = [{"role": "user", "content": "Hello"}]


async def complete(rig, prompt, **settings):
    model = rig.model(api="anthropic", **settings)
    return await model.complete(prompt, model.new_bill())


async def test_a_conversation_with_tools_is_translated(rig, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-ant-0123456789")
    rig.serve("Sunny")
    call = {"id": "c1", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
    messages = [
        {"role": "system", "content": "Be brief."},
        *HELLO,
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "sun"},
    ]
    tools = [{"name": "weather", "parameters": {"type": "object", "required": ["city"]}}]
    assert (await complete(rig, Prompt(messages, tools), api_key_env="MY_KEY")).text == "Sunny"
    [request] = rig.requests
    assert request.path == "/v1/messages"
    assert request.headers["x-api-key"] == "sk-ant-0123456789"
    assert request.headers["anthropic-version"] == "2023-06-01"
    use = {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "sun"}
    assert request.body == {
        "model": "m",
        "max_tokens": 100,
        "system": "Be brief.",
        "messages": [
            *HELLO,
            {"role": "assistant", "content": [use]},
            {"role": "user", "content": [result]},
        ],
        "tools": [{"name": "weather", "input_schema": {"type": "object", "required": ["city"]}}],
    }


async def test_blocks_and_cached_tokens_are_read(rig):
    blocks = [
        {"type": "thinking", "thinking": "Hmm"},
        {"type": "text", "text": "Looking."},
        {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}},
    ]
    usage = {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 5}
    rig.serve(Reply(json={"content": blocks, "usage": usage, "model": "real"}))
    price = {"input": 1000, "output": 2000, "cache_read": 100}
    reply = await complete(rig, Prompt(HELLO), price=price)
    assert (reply.text, reply.model) == ("Looking.", "real")
    assert reply.tool_calls == [ToolCall(name="weather", arguments={"city": "Oslo"})]
    assert rig.ledger.settled == [pytest.approx(0.022)]


async def test_stop_reasons(rig):
    rig.serve(Reply(None, finish_reason="refusal"), Reply("Cut", finish_reason="max_tokens"))
    assert (await complete(rig, Prompt(HELLO))).declined
    assert (await complete(rig, Prompt(HELLO))).truncated
