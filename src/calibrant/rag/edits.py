"""A document's chunks, once its exclusions and patches are applied."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from calibrant.domain.case import Span
from calibrant.rag.chunking import chunk_spans
from calibrant.rag.prose import Heading, headings

_MOST_HEADING_CHARS = 200


class Edit(NamedTuple):
    start: int
    end: int
    text: str | None
    """What stands in the span's place. None excludes it."""


class Piece(NamedTuple):
    """A chunk as it is stored: without the text that its document can give."""

    start: int
    end: int
    patched_text: str | None = None
    headings: str = ""
    """The titles of the sections that it begins in, one a line."""

    def text_in(self, document: str) -> str:
        return document[self.start : self.end] if self.patched_text is None else self.patched_text


def cut_document(text: str, size: int, overlap: int, edits: Sequence[Edit]) -> list[Piece]:
    """Only the chunks that an edit touches are cut anew, so that it changes nothing else."""
    spans = chunk_spans(text, size, overlap)
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    touched: set[int] = set()
    regions: list[tuple[int, int, list[Edit]]] = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        near = range(bisect_right(ends, edit.start), bisect_left(starts, edit.end))
        touched.update(near)
        start = min([edit.start, *(starts[at] for at in near)])
        end = max([edit.end, *(ends[at] for at in near)])
        if regions and start < regions[-1][1]:
            first, last, inside = regions.pop()
            regions.append((first, max(last, end), [*inside, edit]))
        else:
            regions.append((start, end, [edit]))
    pieces = [Piece(*span) for at, span in enumerate(spans) if at not in touched]
    for start, end, inside in regions:
        for stretch in _between_exclusions(start, end, inside):
            patches = [edit for edit in inside if stretch[0] <= edit.start < stretch[1]]
            pieces += _patched_pieces(text, stretch, patches, size, overlap)
    standing = [
        heading
        for heading in headings(text)
        if not any(edit.start < heading.span[1] and heading.span[0] < edit.end for edit in edits)
    ]
    return list(_under_headings(_without_repeats(pieces) if edits else pieces, standing))


def _between_exclusions(start: int, end: int, edits: list[Edit]) -> Iterator[Span]:
    for edit in edits:
        if edit.text is None:
            if start < edit.start:
                yield start, edit.start
            start = max(start, edit.end)
    if start < end:
        yield start, end


def _patched_pieces(
    text: str, stretch: Span, patches: list[Edit], size: int, overlap: int
) -> Iterator[Piece]:
    """A chunk that holds any of a patch's text spans all that the patch replaces."""
    parts: list[str] = []
    origins: list[Span] = []  # for each character of the patched text
    position = stretch[0]
    for start, end, replacement in [*patches, Edit(stretch[1], stretch[1], "")]:
        parts += [text[position:start], replacement or ""]
        origins += [(at, at + 1) for at in range(position, start)]
        origins += [(start, end)] * len(replacement or "")
        position = end
    patched = "".join(parts)
    for first, last in chunk_spans(patched, size, overlap):
        start, end, chunk = origins[first][0], origins[last - 1][1], patched[first:last]
        yield Piece(start, end, None if chunk == text[start:end] else chunk)


def _without_repeats(pieces: list[Piece]) -> list[Piece]:
    """What is left of an excluded chunk's neighbours may lie wholly within the next ones."""
    kept: list[Piece] = []
    reached = 0
    for piece in sorted(pieces, key=lambda piece: (piece.start, -piece.end)):
        if piece.patched_text is not None:
            kept.append(piece)
        elif piece.end > reached:
            kept.append(piece)
            reached = piece.end
    return kept


def _under_headings(pieces: list[Piece], headings: list[Heading]) -> Iterator[Piece]:
    trail: list[Heading] = []
    ahead = headings[::-1]
    for piece in pieces:
        while ahead and ahead[-1].span[0] <= piece.start:
            heading = ahead.pop()
            trail = [*(each for each in trail if each.level < heading.level), heading]
        titles = [each.title[:_MOST_HEADING_CHARS] for each in trail if each.span[0] < piece.start]
        yield Piece(piece.start, piece.end, piece.patched_text, "\n".join(titles))
