"""Paths, templates and the reading of a system's reply, on any data."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from calibrant.domain.answer import Answer
from calibrant.errors import CallError, InputError
from calibrant.net.bodies import decode, encode
from calibrant.systems.replies import to_answer
from calibrant.systems.reply_path import ReplyPath
from calibrant.systems.template import BodyTemplate
from tests.support.fuzzing import PIECES, chances, examples, mutated, mutated_data

CONTEXT = {"text": "It opens.", "id": 1, "span": [0, 9], "metadata": {"source": "a.md"}}
CALL = {"function": {"name": "look", "arguments": '{"at": 1}'}}
REPLY = {
    "answer": [{"type": "text", "text": "9"}],
    "contexts": [CONTEXT, ["More.", 0.5]],
    "candidates": [CONTEXT, {"text": "Not this.", "metadata": {"start_index": 4}}],
    "tool_calls": [CALL],
    "index_id": "i",
    "metadata": {"a": [1]},
}
AGENT = {"messages": [{"content": "", "tool_calls": [CALL]}, {"role": "ai", "content": "9"}]}
texts = st.lists(
    st.sampled_from([*PIECES, "{{question}}", "{{messages}}", "${HOME}"]), max_size=6
).map("".join)


@examples(200)
@given(chance=chances)
def test_a_damaged_reply_is_an_answer_that_can_be_stored_or_a_clear_error(chance):
    for reply in (REPLY, AGENT, {"answer": "9", "contexts": [], "discarded": [CONTEXT]}):
        with suppress(CallError):
            answer = to_answer(mutated_data(reply, chance))
            assert Answer.model_validate_json(answer.model_dump_json()).text == answer.text


@examples(100)
@given(chance=chances)
def test_a_path_finds_what_indexing_does(chance):
    node, dotted, bracketed = REPLY, [], "$"
    while node and isinstance(node, dict | list) and chance.random() < 0.9:
        step = chance.choice(list(node) if isinstance(node, dict) else range(-len(node), len(node)))
        node, dotted, bracketed = node[step], [*dotted, str(step)], f"{bracketed}[{step!r}]"
    for path in (".".join(dotted), bracketed):
        assert ReplyPath(path, "answer_path").find(REPLY) is node
        with suppress(CallError):
            reply = decode(encode(mutated_data(REPLY, chance)))
            ReplyPath(chance.choice([path, mutated(path, chance)]), "answer_path").find(reply)


@examples(60)
@given(question=texts, chance=chances)
def test_a_question_reaches_the_body_as_written(question, chance):
    def template(text):
        return BodyTemplate({"alone": "{{question}}", "in": [text]}, {}, str.lower, "it")

    filled = template("<{{ question }}> ${NAME}").fill(question)
    assert filled == {"alone": question, "in": [f"<{question}> name"]}
    with suppress(InputError, CallError):
        encode(template(mutated("{{messages}} {{question.a}} ${A}", chance)).fill(question))
