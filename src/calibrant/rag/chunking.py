"""Cutting a text into chunks that are full, and that begin and end with a sentence."""

from bisect import bisect_left, bisect_right

from calibrant.domain.case import Span
from calibrant.domain.text import sentence_spans


def chunk_spans(text: str, size: int, overlap: int) -> list[Span]:
    pieces: list[Span] = []
    for start, end in sentence_spans(text):
        while end - start > size:
            cut = text.rfind(" ", start + 1, start + size + 1)
            cut = cut if cut > 0 else start + size
            pieces.append((start, start + len(text[start:cut].rstrip())))
            start = end - len(text[cut:end].lstrip())
        pieces.append((start, end))
    starts = [start for start, _ in pieces]
    ends = [end for _, end in pieces]
    spans = []
    first = 0
    while first < len(pieces):
        after = bisect_right(ends, starts[first] + size)
        spans.append((starts[first], ends[after - 1]))
        if after == len(pieces):
            break
        first = max(
            first + 1, bisect_left(starts, max(ends[after - 1] - overlap, ends[after] - size))
        )
    return spans
