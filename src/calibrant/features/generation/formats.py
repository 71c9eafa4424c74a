"""Generated tests as the text of a file that a person can review and a suite can name."""

import csv
import io
import json
import textwrap
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

from calibrant.errors import InputError
from calibrant.features.generation.extractive import CAVEAT
from calibrant.features.generation.records import Generation
from calibrant.files.formats.yaml_writer import yaml_lines

Render = Callable[[Generation], Iterator[str]]

_COLUMNS = [
    "id",
    "question",
    "references",
    "doc",
    "span",
    "passages",
    "expectRefusal",
    "group",
    "tags",
    "metadata",
]
# Without it, Excel reads the file in the machine's legacy code page.
_BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n ")


def renderer_for(path: PurePath) -> Render:
    if path.suffix.lower() not in _RENDERERS:
        raise InputError(
            f"The name {str(path)!r} does not tell the file's format. "
            "End it in .yaml, .json, .jsonl or .csv.",
            field="out",
        )
    return _RENDERERS[path.suffix.lower()]


def describe(generation: Generation) -> str:
    """What these tests are, and how far to trust them."""
    if generation.method == "extractive":
        return (
            f"Fill-in-the-blank tests. {CAVEAT} "
            "For questions as users would ask them, generate again with --model."
        )
    return (
        "Written by a model. Each quote was found in its document, but no person has checked "
        "the questions or references: review them before you rely on the scores."
    )


def _records(generation: Generation) -> list[dict[str, Any]]:
    return [case.model_dump(mode="json", exclude_defaults=True) for case in generation.tests]


def _yaml(generation: Generation) -> Iterator[str]:
    yield from (f"# {line}\n" for line in textwrap.wrap(describe(generation), 96))
    yield "tests:"
    for record in _records(generation):
        yield "\n" + "".join(yaml_lines([record], "  "))


def _json(generation: Generation) -> Iterator[str]:
    document = {"description": describe(generation), "tests": _records(generation)}
    yield json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def _json_lines(generation: Generation) -> Iterator[str]:
    for record in _records(generation):
        yield json.dumps(record, ensure_ascii=False) + "\n"


def _csv(generation: Generation) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    for record in _records(generation):
        writer.writerow(_cell(column, record.get(column, "")) for column in _COLUMNS)
    yield _BYTE_ORDER_MARK + buffer.getvalue()


def _cell(column: str, value: Any) -> str:
    """Text that a spreadsheet does not evaluate, and that means the same when it is read back.

    The usual apostrophe in front would be read back as a part of the value.
    """
    if isinstance(value, str):
        if column == "question":
            return f"Q: {value}" if value.startswith((*_FORMULA_STARTS, "[")) else value
        return f"./{value}" if value.startswith(_FORMULA_STARTS) else value
    if column == "tags":
        return ", ".join(value)
    if column in ("references", "passages") and len(value) == 1 and _is_plain(value[0]):
        return str(value[0])
    return json.dumps(value, ensure_ascii=False)


def _is_plain(text: str) -> bool:
    """A spreadsheet would also turn 0042 into 42, and 1-2 into a date."""
    return text[:1].isalpha() and text.isprintable() and text == text.strip()


_RENDERERS: dict[str, Render] = {
    ".yaml": _yaml,
    ".yml": _yaml,
    ".json": _json,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".csv": _csv,
}
