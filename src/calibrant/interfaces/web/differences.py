"""How one text became another, for the diff view."""

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

# Matching takes time by the square of the length; past this, a block is shown whole.
_MOST_PIECES = 2_000
_WORDS = re.compile(r"\w+|\s+|.")


class Line(NamedTuple):
    kind: Literal["same", "removed", "added"]
    pieces: list[tuple[str, bool]]
    """Its text, and for each piece whether the other side lacks it."""


def diff_lines(before: str, after: str) -> list[Line]:
    old, new = before.splitlines(), after.splitlines()
    lines = []
    for is_same, old_part, new_part in _blocks(old, new):
        if is_same:
            lines.append(Line("same", [("\n".join(old_part), False)]))
            continue
        words = _blocks(*(_WORDS.findall("\n".join(part)) for part in (old_part, new_part)))
        is_edit = bool(old_part and new_part)
        if old_part:
            lines.append(
                Line("removed", [("".join(w), is_edit and not same) for same, w, _ in words])
            )
        if new_part:
            lines.append(
                Line("added", [("".join(w), is_edit and not same) for same, _, w in words])
            )
    return lines


def _blocks(old: list[str], new: list[str]) -> list[tuple[bool, list[str], list[str]]]:
    if max(len(old), len(new)) > _MOST_PIECES:
        return [(old == new, old, new)]
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [(step == "equal", old[a:b], new[c:d]) for step, a, b, c, d in steps]
