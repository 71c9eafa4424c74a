"""Block-style YAML that reads back exactly, here and in YAML 1.1 readers.

libyaml's emitter escapes emoji, and PyYAML's own is too slow for a large suite.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

# Control characters, and those that YAML reads as a line break or a byte-order mark.
_UNSAFE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_unsafe = re.compile(f"[{_UNSAFE}]")
_needs_quotes = re.compile(
    rf"""[{_UNSAFE}\t\n] | :[ ] | [ ]\# | [\s:]\Z
    | \A[\s\-?:,\[\]{{}}\#&*!|>'"%@`~=<+.]
    | \A[0-9][-+0-9a-fA-F_.:xoTtZ ]*\Z
    | \A(?i:|y|n|yes|no|on|off|true|false|null)\Z""",
    re.VERBOSE,
).search
# YAML looks no further than 1,024 characters for the colon after a key.
_LONGEST_PLAIN_KEY = 250


def yaml_lines(value: dict[str, Any] | list[Any], indent: str = "") -> Iterator[str]:
    """The lines of a non-empty mapping or list of JSON data."""
    inner = indent + "  "
    if isinstance(value, list):
        for item in value:
            if item and isinstance(item, dict | list):
                lines = yaml_lines(item, inner)
                yield f"{indent}- {next(lines).removeprefix(inner)}"
                yield from lines
            else:
                yield f"{indent}- {_leaf(item, inner)}\n"
        return
    for key, item in value.items():
        name = _one_line(key)
        if len(name) > _LONGEST_PLAIN_KEY:
            name = f"? {name}\n{indent}"
        if item and isinstance(item, dict | list):
            yield f"{indent}{name}:\n"
            yield from yaml_lines(item, inner)
        else:
            yield f"{indent}{name}: {_leaf(item, inner)}\n"


def one_line_of(value: Any) -> str:
    """A text, number, boolean or null, as it may also stand between braces."""
    if not isinstance(value, str):
        return _leaf(value, "")
    return _quoted(value) if set(value) & set(",[]{}?") else _one_line(value)


def _leaf(value: Any, indent: str) -> str:
    if isinstance(value, str):
        return _block(value, indent) if _fits_a_block(value) else _one_line(value)
    text = json.dumps(value)
    # YAML 1.1 takes 1e-07 for text.
    return text.replace("e", ".0e") if isinstance(value, float) and "." not in text else text


def _fits_a_block(text: str) -> bool:
    # Editors trim the space at the end of a line, so such text is safer in quotes.
    return (
        "\n" in text
        and not _unsafe.search(text)
        and not text.endswith((" ", "\t", "\n\n"))
        and not text.isspace()
        and " \n" not in text
        and "\t\n" not in text
    )


def _block(text: str, indent: str) -> str:
    header = "|" + ("2" if text[0] in " \t\n" else "") + ("" if text.endswith("\n") else "-")
    lines = text.removesuffix("\n").split("\n")
    return "\n".join([header, *(indent + line if line else "" for line in lines)])


def _one_line(text: str) -> str:
    return _quoted(text) if _needs_quotes(text) else text


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return _unsafe.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
