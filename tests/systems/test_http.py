import pytest

from calibrant.domain.answer import Context
from calibrant.domain.case import Case, ToolCall
from calibrant.domain.system import HttpSpec
from calibrant.errors import CallError, InputError, RunStoppedError
from calibrant.systems.http import HttpSystem
from tests.support.model_server import Reply, error

TRICKY = 'Say "{{messages}}" \\1 ${HOME} {{ 2+3 }} & a=b+c%20 商店\n'
HI = Reply(json={"answer": "Hi"})


async def ask(rig, question=TRICKY, **settings):
    spec = HttpSpec(**{"type": "http", "url": f"{rig.server.url}/ask"} | settings)
    return await HttpSystem(spec, "bot", rig.http).answer(Case(question=question))


async def test_the_text_of_a_test_is_never_expanded(rig):
    rig.serve(HI)
    body = {"q": "{{question}}", "in": ["Q: {{ question }}!", 3], "chat": "{{messages}}", "e": ""}
    assert (await ask(rig, body=body)).text == "Hi"
    assert rig.requests[0].body == {
        "q": TRICKY,
        "in": [f"Q: {TRICKY}!", 3],
        "chat": [{"role": "user", "content": TRICKY}],
        "e": "",
    }


async def test_a_dict_question_keeps_its_shape(rig):
    rig.serve(HI)
    await ask(rig, {"age": 3}, body={"all": "{{question}}", "one": "{{question.age}}"})
    assert rig.requests[0].body == {"all": {"age": 3}, "one": 3}
    with pytest.raises(CallError, match="'age'"):
        await ask(rig, body={"one": "{{question.age}}"})


async def test_get_puts_the_body_in_the_query(rig):
    url = f"{rig.serve(HI).url}/ask?v=1"
    await ask(rig, url=url, method="GET", body={"q": "{{question}}", "full": True})
    assert dict(rig.requests[0].query) == {"v": "1", "q": TRICKY, "full": "true"}
    assert (rig.requests[0].method, rig.requests[0].body) == ("GET", {})


@pytest.mark.parametrize("path", ["out.1.text", "$.out[1].text", "out[-1]['text']"])
async def test_paths(rig, path):
    out = [{"text": "First", "calls": ["find"]}, {"text": "Last"}]
    rig.serve(Reply(json={"out": out}))
    answer = await ask(
        rig, answer_path=path, contexts_path="out[*].text", tool_calls_path="out.0.calls"
    )
    assert answer.text == "Last"
    assert answer.contexts == [Context(text="First"), Context(text="Last")]
    assert answer.tool_calls == [ToolCall(name="find", arguments={})]
    assert (await ask(rig, answer_path=path, tool_calls_path="out.1.calls")).tool_calls == []


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        (Reply(json={"reply": "Hi", "took": 3}), "has the keys reply, took"),
        (Reply(json={"answer": None}), "null"),
        (Reply(raw=b"<html>Log in"), "Log in"),
    ],
)
async def test_a_missing_answer_shows_what_the_reply_had(rig, reply, says):
    rig.serve(reply)
    with pytest.raises(CallError, match=says):
        await ask(rig)


@pytest.mark.parametrize("text", ["Hi there", "1.10", "true", "null"])
async def test_a_plain_text_reply_is_the_answer_as_written(rig, text):
    rig.serve(Reply(raw=text.encode()))
    assert (await ask(rig, answer_path="")).text == text


async def test_variables_are_sent_and_only_keys_are_masked(rig, monkeypatch):
    monkeypatch.setenv("ONE", "0123456789")
    monkeypatch.setenv("TWO", "a&b=c/d 12345")
    monkeypatch.setenv("TENANT", "acme-support")
    said = "0123456789 a&b=c/d 12345 acme-support"
    settings = {
        "url": rig.serve(Reply(json={"answer": said}), error(401, said)).url + "?key=${TWO}",
        "headers": {"Authorization": "Bearer ${ONE}", "X-Tenant": "${TENANT}"},
    }
    assert (await ask(rig, **settings)).text == "[redacted] [redacted] acme-support"
    assert rig.requests[0].headers["Authorization"] == "Bearer 0123456789"
    assert rig.requests[0].query["key"] == "a&b=c/d 12345"
    with pytest.raises(RunStoppedError, match="Check the key in TWO, ONE") as raised:
        await ask(rig, **settings)
    assert "0123456789" not in str(raised.value)


async def test_a_key_is_masked_within_a_variable_too(rig, monkeypatch):
    server = rig.serve(error(401, "Bad: abcdefghij or klmnopqrst"))
    monkeypatch.setenv("WHOLE_HEADER", "Bearer abcdefghij")
    monkeypatch.setenv("WHOLE_URL", f"{server.url}/ask?code=klmnopqrst")
    with pytest.raises(RunStoppedError, match=r"Bad: \[redacted\] or \[redacted\]"):
        await ask(rig, url="${WHOLE_URL}", headers={"Authorization": "${WHOLE_HEADER}"})


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"headers": {"X-Key": "${NOT_SET_ANYWHERE}"}}, "NOT_SET_ANYWHERE is not set"),
        ({"body": {"q": "{{prompt}}"}}, "unknown placeholder"),
        ({"body": {"q": "{question}"}}, "no place for the test"),
        ({"method": "GET", "body": "{{question}}"}, "mapping"),
    ],
)
async def test_mistakes_are_found_before_any_call(rig, settings, says):
    rig.serve(HI)
    with pytest.raises(InputError, match=says):
        await ask(rig, **settings)
    assert not rig.requests


async def test_paths_to_what_retrieval_left_behind_and_to_the_index(rig):
    rig.serve(Reply(json={"answer": "Hi", "top": ["a"], "all": ["a", "b"], "kb": {"id": "v2"}}))
    paths = {"contexts_path": "top", "index_id_path": "kb.id"}
    answer = await ask(rig, candidates_path="all", **paths)
    assert [(each.text, each.cut_by) for each in answer.discarded] == [("b", "k")]
    assert answer.route.rag_vector_index_id == "v2"
    assert len((await ask(rig, discarded_path="all", **paths)).discarded) == 2
    assert (await ask(rig, **paths)).discarded is None
    with pytest.raises(CallError, match="Check `candidates_path`"):
        await ask(rig, candidates_path="found", **paths)
    with pytest.raises(ValueError, match="need `contexts_path`"):
        await ask(rig, candidates_path="all")
