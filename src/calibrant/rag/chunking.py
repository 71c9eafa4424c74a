"""Cutting a text into chunks, at the strongest boundary that each one reaches.

Only a chunk's own window of the text is ever searched, so time is linear whatever the text.
"""

import re
from bisect import bisect_left
from typing import NamedTuple

from calibrant.domain.case import Span
from calibrant.rag.prose import is_heading, prose_spans

_VISIBLE = re.compile(r"\S")
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_WITHIN_SENTENCE = (re.compile(r"[,;:](?=\s)|[，；：、]"), re.compile(r"\S(?=\s)"))
# Enough of what follows a window to tell whether a paragraph or a sentence ends with it.
_LOOKAHEAD = 4


class _Cut(NamedTuple):
    end: int
    boundaries: list[int]
    """The places before `end` that are as good as it, where the next chunk may begin."""
    splits_sentence: bool = False


def chunk_spans(text: str, size: int, overlap: int) -> list[Span]:
    """Spans of at most `size` characters that cover all but white space, in order.

    Neighbours share at most `overlap` characters: whole paragraphs where the cut is between
    paragraphs, whole sentences where it is between sentences.
    """
    if not 0 <= overlap < size:
        raise ValueError("The overlap must be at least 0, and less than the size.")
    spans: list[Span] = []
    length = len(text.rstrip())
    resume = reached = 0
    while reached < length:
        start, fresh = _next_visible(text, resume), _next_visible(text, reached)
        cut = _cut(text, start, fresh, size, length) if fresh < start + size else None
        # Repeating what came before is not worth cutting a sentence for.
        if cut is None or (cut.splits_sentence and start < fresh):
            whole = _cut(text, fresh, fresh, size, length)
            if cut is None or not whole.splits_sentence:
                start, cut = fresh, whole
        reached = start + len(text[start : cut.end].rstrip())
        spans.append((start, reached))
        at = bisect_left(cut.boundaries, max(start + 1, reached - overlap))
        resume = min([*cut.boundaries[at : at + 1], reached])
    return spans


def _next_visible(text: str, position: int) -> int:
    found = _VISIBLE.search(text, position)
    return found.start() if found else len(text)


def _cut(text: str, start: int, fresh: int, size: int, length: int) -> _Cut:
    """Where the chunk from `start` ends: past `fresh`, the first character not yet in a chunk."""
    limit = start + size
    if length <= limit:
        return _Cut(length, [])
    window = text[start : limit + _LOOKAHEAD]
    # A sliver of a chunk would take up one of the k places with next to nothing.
    least = max(fresh + 1, start + size // 4)

    def reachable(ends: list[int]) -> list[int]:
        return [start + end for end in ends if end <= size and not _ends_heading(window, end)]

    paragraphs = reachable([found.start() for found in _BLANK_LINE.finditer(window)])
    if paragraphs and paragraphs[-1] >= least:
        return _Cut(paragraphs[-1], paragraphs)
    sentences = reachable([end for _, end in prose_spans(window)])
    if sentences and sentences[-1] > fresh:
        end = sentences[-1]
        if end >= least or _is_whole_sentence(text, _next_visible(text, end), size):
            return _Cut(end, sentences)
    for pattern, floor in zip(_WITHIN_SENTENCE, (start + size // 2, least), strict=True):
        ends = [start + found.end() for found in pattern.finditer(window) if found.end() <= size]
        if ends and ends[-1] >= max(floor, least):
            return _Cut(ends[-1], sorted([*ends, *sentences]), splits_sentence=True)
    return _Cut(limit, list(range(start, limit)), splits_sentence=True)


def _ends_heading(window: str, end: int) -> bool:
    """A heading stays with what it heads."""
    line = window.rfind("\n", 0, end) + 1
    return (
        window.startswith("#", line)
        and is_heading(window[line:end])
        and not window[end:].partition("\n")[0].strip()
    )


def _is_whole_sentence(text: str, start: int, size: int) -> bool:
    """Whether the sentence at `start` fits in a chunk."""
    return prose_spans(text[start : start + size + _LOOKAHEAD])[0][1] <= size
