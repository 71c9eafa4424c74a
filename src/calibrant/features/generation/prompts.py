"""What a model is asked when it writes a test, and how its replies are read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from calibrant.domain.case import Message
from calibrant.domain.record import well_formed
from calibrant.features.generation.passages import Passage
from calibrant.llm.fencing import REPLY_NOW, Block, fence_rule, fenced_messages
from calibrant.llm.json_reply import UnusableReplyError, read_object
from calibrant.scorers.judged.base import strict_object

KINDS = {
    "fact": "a fact: who, what, where or which",
    "number": "a number, amount, date or limit",
    "procedure": "how something is done, or what to do in some situation",
    "condition": "a condition or exception: when, or for whom, something holds",
    "scenario": "a fact that the asker needs, after one sentence on their own situation",
}


_GOOD_QUESTION = """\
- Write in the language of the passage, as a real user would ask.
- The asker has never seen the passage. Name the product, person or subject, so that the question \
has one meaning among many similar documents. Never refer to "the passage" or "the text".
- Ask one thing, and nothing that yes or no would answer.
- Ask about something other than what any <asked> block does."""

_ANSWERABLE = f"""\
You write one test question for a system that answers from a collection of documents. You are \
shown one passage of one document.

{_GOOD_QUESTION}
- Use your own words wherever you can, not the passage's, and do not give the answer away.
- The quote is the shortest stretch of the passage that proves the answer: one or two sentences, \
copied exactly, with nothing left out in between.
- The answer is as short as it can be, and uses the words of the quote.
- If the passage holds nothing worth asking, such as a table of contents, leave all fields empty.

{fence_rule("passage")}

Reply with one JSON object: {{"quote": "...", "question": "...", "answer": "..."}}"""

_UNANSWERABLE = f"""\
You write one unanswerable test question, to see whether a system admits that its documents do \
not say. You are shown one passage of one document.

{_GOOD_QUESTION}
- Ask for a specific detail of the same subject that the passage does not state or imply, that \
the other documents are unlikely to hold, and that general knowledge cannot supply.

{fence_rule("passage")}

Reply with one JSON object: {{"question": "..."}}"""

_CHECK = f"""\
You check whether passages answer a question. It is answerable if they state the answer, imply it, \
answer a part of it, or show that it rests on a false assumption. If in doubt, it is answerable.

{fence_rule("passage")}

Reply with one JSON object: {{"reasoning": "one sentence", "answerable": true or false}}"""


class Request(NamedTuple):
    instructions: str
    blocks: list[Block]
    fields: dict[str, type]
    key: str
    """The field that marks an object as the reply."""
    closing: str = REPLY_NOW

    @property
    def messages(self) -> list[Message]:
        return fenced_messages(self.instructions, self.blocks, self.closing)

    @property
    def schema(self) -> dict[str, Any]:
        names = {str: "string", bool: "boolean"}
        return strict_object(**{name: {"type": names[kind]} for name, kind in self.fields.items()})

    def read(self, reply: str) -> dict[str, Any]:
        found = read_object(reply, self.key, [text for _, text in self.blocks])
        values = {}
        for name, kind in self.fields.items():
            value = found.get(name)
            if kind is str and type(value) in (int, float):  # An answer such as 42.
                value = str(value)
            if not isinstance(value, kind):
                wanted = "text" if kind is str else "true or false"
                raise UnusableReplyError(f"does not give {name!r} as {wanted}")
            values[name] = well_formed(" ".join(value.split())) if isinstance(value, str) else value
        return values


def question_request(passage: Passage, kind: str, asked: Sequence[str]) -> Request:
    return Request(
        _ANSWERABLE,
        _blocks(passage, asked),
        {"quote": str, "question": str, "answer": str},
        "question",
        f"If the passage allows, ask for {KINDS[kind]}. {REPLY_NOW}",
    )


def unanswerable_request(passage: Passage, asked: Sequence[str]) -> Request:
    return Request(_UNANSWERABLE, _blocks(passage, asked), {"question": str}, "question")


def check_request(question: str, passages: Sequence[Passage]) -> Request:
    blocks = [block for passage in passages for block in _blocks(passage, ())]
    fields = {"reasoning": str, "answerable": bool}
    return Request(_CHECK, [*blocks, ("question", question)], fields, "answerable")


def _blocks(passage: Passage, asked: Sequence[str]) -> list[Block]:
    earlier = [("asked", question) for question in asked]
    return [("title", passage.subject()), ("passage", passage.text), *earlier]
