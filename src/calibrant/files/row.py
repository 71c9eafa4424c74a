"""One row of a user's table, whatever its format."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from calibrant.files.remarks import Remarks


class Row(NamedTuple):
    place: str
    """For messages: `line 7`, `row 7` or `item 7`."""
    values: Mapping[str, Any]
    """By column. Read each through `files.values`, which knows how a number was spelled."""
    flat: bool = False
    """Every value is a cell's text, as in CSV and xlsx, so a list has to be spelled out."""


NOT_A_ROW = 'Each row must be a mapping of names to values, such as {"question": "..."}.'


def item_place(item: Any, number: int) -> str:
    line = getattr(item, "line", None)
    return f"item {number}" if line is None else f"line {line}"


def rows_of(items: Iterable[Any], remarks: Remarks) -> Iterator[Row]:
    for number, item in enumerate(items, 1):
        if isinstance(item, Mapping):
            yield Row(item_place(item, number), item)
        elif item is not None:
            remarks.problem(f"item {number}", NOT_A_ROW)
