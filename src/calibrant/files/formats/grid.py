"""What CSV files and worksheets share: finding the header, and naming the cells beneath it."""

from collections.abc import Callable, Sequence
from statistics import median_high
from typing import NamedTuple

from calibrant.files.remarks import Remarks, excerpt

IsKnown = Callable[[str], bool]
"""Whether a cell is the name of a column that the caller understands."""

SAMPLE_ROWS = 50
"""The header is among this many rows that are not empty."""


class Header(NamedTuple):
    position: int
    known_count: int


def is_empty(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def find_header(rows: Sequence[Sequence[str]], is_known: IsKnown) -> Header:
    """Which of a table's first non-empty rows names its columns. Those above it are a title."""
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    known = [sum(1 for cell in row if len(cell) < 200 and is_known(cell)) for row in rows]
    for position, count in enumerate(known):
        if count >= 2:
            return Header(position, count)
    # One known name may as well be a title ("Prompt") or a value. It marks the header only in
    # a row that is fuller than every row above it.
    lone = [n for n, count in enumerate(known) if count and filled[n] > max(filled[:n], default=0)]
    if lone:
        return Header(lone[-1], 1)
    usual = median_high(filled)
    if usual == 1 and any(known):
        return Header(known.index(1), 1)
    return Header(next(n for n, count in enumerate(filled) if 2 * count > usual), 0)


def column_names(header: Sequence[str], place: str, remarks: Remarks) -> list[str]:
    """A name for each cell of the header. One without is called by its position."""
    names = [cell.strip() or f"column {number}" for number, cell in enumerate(header, 1)]
    seen = set()
    for name in names:
        if name in seen:
            raise remarks.fatal(place, f"Two columns are called {excerpt(name)}. Rename one.")
        seen.add(name)
    return names


def note_title(header: Header, place: str, remarks: Remarks) -> None:
    if header.position:
        remarks.notice("This is the header; what stands above it is taken as a title.", place)
