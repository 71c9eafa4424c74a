import json
from dataclasses import dataclass
from datetime import date
from enum import Enum
from types import SimpleNamespace as Object

import pytest

from calibrant.domain.answer import Answer, Context
from calibrant.domain.case import ToolCall
from calibrant.errors import CallError
from calibrant.systems.replies import to_answer

Label = Enum("Label", {"SPAM": "spam"})


@dataclass
class Order:
    size: int


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (False, "False"),
        (Label.SPAM, "spam"),
        ({"answer": ""}, ""),
        ({"label": 0, "text": "the input"}, "0"),
        ({"answer": {"size": 1}}, '{"size":1}'),
        ({"size": 1}, '{"size":1}'),
        (Order(1), '{"size":1}'),
        (["a", "b"], '["a","b"]'),
        (Object(content=[{"type": "text", "text": "Hi"}]), "Hi"),
        (Object(choices=[Object(message=Object(content="Hi"))]), "Hi"),
        ({"messages": [Object(content="Why?"), Object(content="Hi")]}, "Hi"),
        ({"answer": Object(content="Hi")}, "Hi"),
    ],
)
def test_the_text(value, text):
    assert to_answer(value) == Answer(text=text)


LOCATED = Context(text="abc", id="7", doc="a.md", span=(4, 7))
DOCUMENT = Object(page_content="abc", id=7, metadata={"source": "a.md", "start_index": 4})
NODE = Object(text="abc", node_id="7", start_char_idx=4, metadata={"file_name": "a.md"})


@pytest.mark.parametrize(
    ("value", "contexts"),
    [
        (("Hi", ["abc"]), [Context(text="abc")]),
        (("Hi", []), []),
        ({"answer": "Hi", "context": "abc"}, [Context(text="abc")]),
        (("Hi", [{"text": "abc", "id": 7, "doc": "a.md", "span": [4, 7]}]), [LOCATED]),
        ({"result": "Hi", "source_documents": [DOCUMENT]}, [LOCATED]),
        (("Hi", [(DOCUMENT, 0.9)]), [LOCATED]),
        (Object(response="Hi", source_nodes=[Object(node=NODE, score=0.9)]), [LOCATED]),
    ],
)
def test_the_contexts(value, contexts):
    assert to_answer(value) == Answer(text="Hi", contexts=contexts)


FOUND = Object(content="abc", id="7", meta={"file_path": "a.md"})
GENERATED = Object(data="Hi", query="Why?", meta={}, documents=[FOUND])


@pytest.mark.parametrize(
    "value",
    [
        GENERATED,
        {"llm": {"meta": []}, "answer_builder": {"answers": [GENERATED]}},
        {
            "retriever": {"documents": [FOUND, FOUND]},
            "ranker": {"documents": [FOUND]},
            "llm": {"replies": [Object(text="Hi")]},
        },
        {"messages": [Object(content="abc", artifact=[FOUND]), Object(content="Hi")]},
    ],
)
def test_a_pipeline_or_an_agent_gives_its_answer_and_its_documents(value):
    assert to_answer(value) == Answer(text="Hi", contexts=[Context(text="abc", id="7", doc="a.md")])


def test_a_retriever_alone_answers_with_what_it_found():
    found = to_answer([DOCUMENT, Object(node=NODE)])
    assert found == Answer(text="abc\n\nabc", contexts=[LOCATED, LOCATED])
    for structured in [{"content": "abc", "meta": {}}], {"answers": ["a"]}, {"replies": [{"n": 1}]}:
        assert to_answer(structured).text == json.dumps(structured, separators=(",", ":"))


@pytest.mark.parametrize(
    "call",
    [
        {"name": "find", "args": {"id": 7}},
        Object(function=Object(name="find", arguments='{"id":7}')),
    ],
)
def test_tool_calls(call):
    answer = to_answer({"content": None, "tool_calls": [call]})
    assert answer == Answer(text="", tool_calls=[ToolCall(name="find", arguments={"id": 7})])


def test_metadata_survives_being_stored():
    metadata = {"day": date(2024, 1, 2), "nan": float("nan"), 1: [object()], "raw": b"\xff"}
    answer = to_answer({"answer": "Hi", "metadata": metadata})
    assert Answer.model_validate_json(answer.model_dump_json()) == answer
    assert answer.metadata["day"] == "2024-01-02"


@pytest.mark.parametrize(
    "value",
    [
        None,
        object(),
        {"answer": None},
        ("Hi", [object()]),
        ("Hi", [{"text": "abc", "span": "all"}]),
        {"answer": "Hi", "tool_calls": [{}]},
    ],
)
def test_what_holds_no_answer_is_an_error(value):
    with pytest.raises(CallError):
        to_answer(value)
