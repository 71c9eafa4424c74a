import pytest

from calibrant.domain.case import Case, ToolCall
from calibrant.domain.system import ChatSpec
from calibrant.errors import CallError
from calibrant.systems.build import build_system
from tests.support.model_server import Reply, error

TRICKY = " {{ 2+3 }} {% if {question} ${HOME} [bold] 商店\n"
CONVERSATION = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


async def ask(rig, question="Why?", **settings):
    spec = ChatSpec(type="chat", model="m", **settings)
    system = build_system(spec, name="bot", pool=rig.pool(), http=rig.http, folder=None)
    return await system.answer(Case(question=question, references=["Hidden"]))


@pytest.mark.parametrize(
    ("question", "messages"),
    [
        (TRICKY, [{"role": "user", "content": TRICKY}]),
        (CONVERSATION, CONVERSATION),
        ({"größe": 3}, [{"role": "user", "content": '{"größe": 3}'}]),
    ],
)
async def test_the_question_alone_reaches_the_model_as_written(rig, question, messages):
    rig.serve(TRICKY)
    answer = await ask(rig, question, prompt="Be {brief}.")
    assert (answer.text, answer.cost_usd, answer.contexts) == (TRICKY, pytest.approx(0.02), None)
    opening = {"role": "system", "content": "Be {brief}."}
    assert rig.requests[0].body["messages"] == [opening, *messages]


@pytest.mark.parametrize(
    ("reply", "text", "declined", "truncated"),
    [
        (Reply("<think>Hmm</think>\n\nYes <think>"), "Yes <think>", False, False),
        (Reply([{"type": "text", "text": "Yes"}]), "Yes", False, False),
        (Reply(""), "", False, False),
        (Reply("Cut \ud83d"), "Cut ?", False, False),
        (Reply("Ye", finish_reason="length"), "Ye", False, True),
        (Reply(None, message={"refusal": "I won't."}), "I won't.", True, False),
        (Reply(json={"choices": [{"finish_reason": "content_filter: X"}]}), "", True, False),
        (error(400, code="content_filter"), "", True, False),
    ],
)
async def test_kinds_of_reply(rig, reply, text, declined, truncated):
    rig.serve(reply)
    answer = await ask(rig)
    assert (answer.text, answer.declined, answer.truncated) == (text, declined, truncated)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(None), "no content"),
        (Reply(0), "did not send a chat reply"),
        (Reply("", finish_reason="length"), "max_output_tokens"),
        (Reply("<think>Hmm", finish_reason="length"), "max_output_tokens"),
        (Reply(json={"error": {"message": "Upstream down"}}), "Upstream down"),
    ],
)
async def test_no_answer_is_an_error_with_its_cause(rig, reply, cause):
    rig.serve(reply)
    with pytest.raises(CallError, match=cause):
        await ask(rig)


async def test_tools(rig):
    calls = [{"function": {"name": "find", "arguments": each}} for each in ('{"id": 7}', '{"id')]
    rig.serve(Reply(None, message={"tool_calls": calls}))
    tool = {"type": "function", "function": {"name": "find"}}
    answer = await ask(rig, tools=[{"name": "find"}, tool])
    assert rig.requests[0].body["tools"] == [tool, tool]
    assert answer.tool_calls == [
        ToolCall(name="find", arguments={"id": 7}),
        ToolCall(name="find", arguments={"_raw": '{"id'}),
    ]


async def test_half_an_emoji_in_a_tools_arguments_can_be_stored(rig):
    call = {"function": {"name": "say", "arguments": '{"text": "Hi \\ud83d"}'}}
    rig.serve(Reply(None, message={"tool_calls": [call]}))
    assert "Hi ?" in (await ask(rig)).model_dump_json()
