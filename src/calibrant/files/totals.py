"""The rows of totals and averages that people put beneath a spreadsheet's data."""

import re
from collections.abc import Callable, Iterable, Iterator

from calibrant.files.remarks import Remarks
from calibrant.files.row import Row

IsData = Callable[[Row], bool]
"""Whether a row that looks like totals is complete as data, such as a test that asks "Total"."""

_MOST_ROWS = 10
_LONGEST_CELL = 40
_is_label = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|count|average|avg|mean|median|overall)(?: scores?)?\s*:?",
    re.IGNORECASE,
).fullmatch
_is_number = re.compile(r"[-+−]?[$€£]?\s?[0-9][0-9\s.,'/]*[%$€£]?|#[A-Z/0]+[!?]?").fullmatch


def without_totals(rows: Iterable[Row], remarks: Remarks, is_data: IsData) -> Iterator[Row]:
    """Only the table's last rows can be totals, so such a row waits to see if another follows."""
    held: list[Row] = []
    for row in rows:
        if row.flat and _looks_like_totals(row) and not is_data(row):
            held.append(row)
            if len(held) > _MOST_ROWS:
                yield held.pop(0)
        else:
            yield from held
            held.clear()
            yield row
    for row in held:
        remarks.notice("This is taken for a row of totals, and is skipped.", row.place)


def _looks_like_totals(row: Row) -> bool:
    """A label such as `Total`, and after it only numbers, or the errors of formulas."""
    filled = filter(None, map(str.strip, row.values.values()))
    if not _is_label(next(filled, "")):
        return False
    rest = list(filled)
    return bool(rest) and all(len(cell) <= _LONGEST_CELL and _is_number(cell) for cell in rest)
