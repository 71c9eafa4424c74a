"""How the value in a column becomes a field of a test or an answer.

Each reader takes a value that is not blank, and whether it is a flat cell's text. It raises
ValueError with the fix.
"""

import ast
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from calibrant.files.formats.json_reader import decode_json
from calibrant.files.remarks import excerpt
from calibrant.files.values import as_data, as_text, is_blank, is_missing

CellReader = Callable[[Any, bool], Any]

_BOOLEANS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "x", "on", "✓", "✔"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "-", "off"], False),
}
_ROLES = {"human": "user", "ai": "assistant"}
_PYTHON_STRING = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_python_strings = re.compile(_PYTHON_STRING).findall
# NumPy leaves out the commas, where Python would join the strings into one.
_is_python_strings = re.compile(rf"\[\s*+(?:{_PYTHON_STRING}\s*+,?\s*+)++\]").fullmatch
_OFFSET = r"([0-9]{1,15})(?:\.0+)?"
_span = re.compile(rf"[\[(]?\s*+{_OFFSET}(?:\s*+[-–,;:]|\s)\s*+{_OFFSET}\s*+[\])]?").fullmatch
_deepeval_source = re.compile(r"deepeval_source=(.*?),deepeval_context=(.*)", re.DOTALL).fullmatch
# Python's parser needs hundreds of bytes for each character of a nested literal.
_LONGEST_PYTHON_LITERAL = 500_000


def spelled_out(cell: str) -> list[Any] | dict[str, Any] | None:
    """The list or mapping that a cell spells in JSON or Python; None if it is other text."""
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        value = decode_json(text)
    except ValueError:
        value = _python_literal(text)
    return value if isinstance(value, list | dict) else None


def _python_literal(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes such as \d
            if _is_python_strings(text):
                return [ast.literal_eval(item) for item in _python_strings(text)]
            return ast.literal_eval(text) if len(text) <= _LONGEST_PYTHON_LITERAL else None
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def _structure(value: Any) -> Any:
    if isinstance(value, str):
        spelled = spelled_out(value)
        return value if spelled is None else spelled
    return value if isinstance(value, list | tuple | dict) else as_data(value)


def _items(value: Any, separator: str | None = None) -> list[Any]:
    value = _structure(value)
    if isinstance(value, list | tuple):
        return [item for item in value if not is_missing(item)]
    if separator and isinstance(value, str):
        return [item for part in re.split(separator, value) if (item := part.strip())]
    return [value]


def _texts(value: Any, separator: str | None = None) -> list[str]:
    if isinstance(value, str) and isinstance(spelled_out(value), dict):
        return [as_text(value)]
    return [as_text(item) for item in _items(value, separator)]


def read_name(value: Any, flat: bool) -> str:
    if isinstance(value, list | dict):
        raise ValueError("This must be one name or number, not a list or a mapping.")
    return as_text(value).strip() if flat else as_text(value)


def read_text(value: Any, flat: bool) -> str:
    return as_text(value)


def read_question(value: Any, flat: bool) -> Any:
    if isinstance(value, str):
        spelled = spelled_out(value) if flat else None
        if not (spelled and isinstance(spelled, list) and all(map(_is_message, spelled))):
            return as_text(value).strip() if flat else as_text(value)
        value = spelled
    question = as_data(value)
    if isinstance(question, list):
        if not all(map(_is_message, question)):
            raise ValueError(
                "A list must be a conversation: give each message a role and a content, "
                "or put the text in quotes."
            )
        return [_with_role(message) for message in question]
    return question if isinstance(question, dict) else as_text(question)


def _is_message(item: Any) -> bool:
    return isinstance(item, dict) and ("role" in item or {"type", "content"} <= item.keys())


def _with_role(message: dict[str, Any]) -> dict[str, Any]:
    """Ragas and LangChain say `type: human` for `role: user`."""
    if "role" in message:
        return message
    kind = as_text(message["type"])
    return {"role": _ROLES.get(kind, kind), "content": message["content"]}


def read_references(value: Any, flat: bool) -> list[str]:
    if not isinstance(value, str):
        return _texts(value)
    if not flat:
        return [as_text(value)]
    # Only a list of quoted texts is several references: [1, 2] is an answer in JSON.
    spelled = spelled_out(value)
    if isinstance(spelled, list) and all(type(item) is str for item in spelled):
        return [as_text(item) for item in spelled if item.strip()]
    return [as_text(value).strip()]


def read_joined_references(value: Any, flat: bool) -> list[str]:
    """TruthfulQA's `Correct Answers`."""
    return _texts(value, "; ")


def read_passages(value: Any, flat: bool) -> list[str]:
    return _texts(value)


def read_piped_passages(value: Any, flat: bool) -> list[str]:
    return _texts(value, r"\|")


def read_labels(value: Any, flat: bool) -> list[str]:
    """Tags or ids, listed in any of the ways that people list them."""
    if isinstance(value, str) and spelled_out(value) is None:
        text = value.strip()
        value = text[1:-1] if text[0] + text[-1] == "[]" else text
    return _texts(value, r"[,;|\n，、]")


def read_boolean(value: Any, flat: bool) -> bool:
    text = as_text(value).strip()
    if text.lower() not in _BOOLEANS:
        raise ValueError(f"{excerpt(text)} is neither yes nor no. Write true or false.")
    return _BOOLEANS[text.lower()]


def read_span(value: Any, flat: bool) -> tuple[int, int]:
    if isinstance(value, Mapping):
        value = [value.get("start"), value.get("end")]
    text = ",".join(map(as_text, value)) if isinstance(value, list | tuple) else as_text(value)
    found = _span(text.strip())
    if not found or int(found[1]) >= int(found[2]):
        raise ValueError(
            f"{excerpt(text)} is not a span. Write [start, end], such as [120, 180], "
            "with the start before the end."
        )
    return int(found[1]), int(found[2])


def read_metadata(value: Any, flat: bool) -> dict[str, Any]:
    data = as_data(_structure(value))
    return data if isinstance(data, dict) else {"metadata": data}


def read_tool_calls(value: Any, flat: bool) -> list[dict[str, Any]]:
    return [_tool_call(as_data(item)) for item in _items(value, r"[,;|\n]")]


def _tool_call(call: Any) -> dict[str, Any]:
    if isinstance(call, str) and not re.search(r"[\[{(]", call):
        return {"name": call}
    if isinstance(call, dict) and isinstance(call.get("function"), dict):  # as OpenAI sends it
        call = call["function"]
    if isinstance(call, dict) and isinstance(call.get("name"), str):
        keys = ("arguments", "args", "input_parameters", "inputParameters", "input")
        arguments = as_data(_structure(_first(call, *keys)))
        if arguments is None or isinstance(arguments, dict):
            return {"name": call["name"], "arguments": arguments}
    raise ValueError('Write each call as a name, or as {"name": "...", "arguments": {...}}.')


def read_contexts(value: Any, flat: bool) -> list[dict[str, Any]]:
    if isinstance(value, str) and not isinstance(spelled_out(value), list):
        return [_context(value)]
    return [_context(item) for item in _items(value)]


def read_piped_contexts(value: Any, flat: bool) -> list[dict[str, Any]]:
    return [_context(item) for item in _items(value, r"\|")]


def _context(item: Any) -> dict[str, Any]:
    if not isinstance(item, Mapping):
        text = as_text(item)
        found = _deepeval_source(text)
        return {"text": found[2], "doc": found[1]} if found else {"text": text}
    text = _first(item, "text", "content", "page_content", "context")
    if text is None:
        raise ValueError('Write each context as text, or as {"text": "...", "doc": "..."}.')
    context: dict[str, Any] = {"text": as_text(text)}
    for field, value in (("id", item.get("id")), ("doc", _first(item, "doc", "source"))):
        if not is_blank(value):
            context[field] = as_text(value)
    if not is_blank(item.get("span")):
        context["span"] = read_span(item["span"], False)
    return context


def _first(mapping: Mapping[str, Any], *keys: str) -> Any:
    return next((mapping[key] for key in keys if mapping.get(key) is not None), None)
