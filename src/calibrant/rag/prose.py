"""The sentences and headings of a document, whose lines may be wrapped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from calibrant.domain.case import Span
from calibrant.domain.text import sentence_spans

# A line of fewer bytes was ended on purpose. Bytes, since a line of Chinese has few characters.
_FULL_LINE_BYTES = 55
_OPENS_BLOCK = re.compile(r"\s*(?:[-*+•>]\s|\d{1,3}[.)]\s|[#|`]|$)")
_HEADING_OR_FENCE = re.compile(r"(#{1,6})[ \t]+([^\r\n]+)|```|~~~")
_MARKED_LINE = re.compile(r"\n(?=[#`~])")


class Heading(NamedTuple):
    span: Span
    level: int
    title: str


def prose_spans(text: str) -> list[Span]:
    """Each sentence, item of a list or row of a table. A wrapped line ends none of them."""
    *lines, last = text.split("\n")
    pieces = [
        line.replace("\r", " ") + " " if _is_wrapped(line, following) else line + "\n"
        for line, following in zip(lines, [*lines[1:], last], strict=False)
    ]
    return list(sentence_spans("".join(pieces) + last))


def is_heading(line: str) -> bool:
    found = _HEADING_OR_FENCE.match(line)
    return found is not None and found[1] is not None


def headings(text: str) -> Iterator[Heading]:
    """Markdown's headings, less the comments in fenced code that look like them."""
    is_code = False
    for start in (0, *(found.end() for found in _MARKED_LINE.finditer(text))):
        if found := _HEADING_OR_FENCE.match(text, start):
            if found[1] is None:
                is_code = not is_code
            elif not is_code:
                yield Heading(found.span(), len(found[1]), found[2].strip())


def _is_wrapped(line: str, following: str) -> bool:
    if not line.strip() or line.startswith(("#", "|", "```")) or " | " in line:
        return False
    if _OPENS_BLOCK.match(following):
        return False
    return following.lstrip()[0].islower() or len(line.encode(errors="replace")) >= _FULL_LINE_BYTES
