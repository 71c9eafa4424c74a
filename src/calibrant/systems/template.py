"""The body of an `http` system's request."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from calibrant.domain.address import VARIABLE
from calibrant.domain.case import Question, question_text
from calibrant.errors import CallError, InputError, choices_hint
from calibrant.net.bodies import encode
from calibrant.systems.chat import as_messages

Filler = Callable[[Question], Any]

_PLACE = re.compile(rf"(\{{\{{[^{{}}]*\}}\}}|{VARIABLE.pattern.replace('(', '(?:')})")
_PLACES = "{{question}}, {{question.FIELD}} or {{messages}}"


class BodyTemplate:
    """Is taken apart once, so that the text of a test is never searched for placeholders."""

    def __init__(
        self,
        body: Any,
        parameters: Mapping[str, Any],
        read_variable: Callable[[str], str],
        owner: str,
    ) -> None:
        self._read_variable = read_variable
        self._owner = owner
        self._parameters = parameters
        self._unsent = set(parameters)
        self._holds_test = False
        self.fill: Filler = self._compile(body)
        if not self._holds_test:
            raise InputError(
                f"The body of {owner} has no place for the test. Put {_PLACES} in it, in quotes.",
                field="body",
            )
        if self._unsent:
            name = min(self._unsent)
            raise InputError(
                f"The body of {owner} has no place for its parameter {name}. "
                f"Put {{{{parameters.{name}}}}} in it, in quotes.",
                field="body",
            )

    def _compile(self, node: Any) -> Filler:
        if isinstance(node, dict):
            fields = [(name, self._compile(value)) for name, value in node.items()]
            return lambda question: {name: fill(question) for name, fill in fields}
        if isinstance(node, list):
            items = [self._compile(item) for item in node]
            return lambda question: [fill(question) for fill in items]
        if not isinstance(node, str):
            return _constant(node)
        pieces = [
            self._placeholder(piece) if index % 2 else _constant(piece)
            for index, piece in enumerate(_PLACE.split(node))
            if piece
        ]
        if len(pieces) == 1:
            return pieces[0]
        return lambda question: "".join([_inside_text(fill(question)) for fill in pieces])

    def _placeholder(self, written: str) -> Filler:
        if written.startswith("$"):
            return _constant(self._read_variable(written[2:-1]))
        name = written[2:-2].strip()
        if name.startswith("parameters."):
            return _constant(self._parameter(name.removeprefix("parameters.")))
        self._holds_test = True
        if name == "question":
            return lambda question: question
        if name == "messages":
            return as_messages
        if name.startswith("question."):
            return lambda question: _field(question, name.removeprefix("question."))
        raise InputError(
            f"The body of {self._owner} has the unknown placeholder {written}. Use {_PLACES}.",
            field="body",
        )

    def _parameter(self, name: str) -> Any:
        if name not in self._parameters:
            raise InputError(
                f"The body of {self._owner} asks for {name!r}, which is not under its "
                f"`parameters`. {choices_hint(name, self._parameters)}",
                field="body",
            )
        self._unsent.discard(name)
        return self._parameters[name]


def _constant(value: Any) -> Filler:
    return lambda question: value


def _field(question: Question, name: str) -> Any:
    if not isinstance(question, dict) or name not in question:
        raise CallError(f"The body asks for the field {name!r}, which this question does not have.")
    return question[name]


def _inside_text(value: Any) -> str:
    is_conversation = isinstance(value, list) and all(
        isinstance(item, dict) and "role" in item for item in value
    )
    if isinstance(value, str) or (value and is_conversation):
        return question_text(value)
    return encode(value).decode()
