"""The rows of totals and averages that people put beneath a spreadsheet's data."""

import re
from collections.abc import Callable, Iterable, Iterator

from calibrant.files.remarks import Remarks
from calibrant.files.row import Row

IsData = Callable[[Row], bool]
"""Whether a row that looks like totals is complete as data, such as a test that asks "Total"."""

_LONGEST_CELL = 40
_is_label = re.compile(
    r"(?:(?:grand |sub)?totals?|sum|count|average|avg|mean|median|overall)(?: scores?)?\s*:?",
    re.IGNORECASE,
).fullmatch
_is_number = re.compile(r"[-+−]?[$€£]?\s?[0-9][0-9\s.,'/]*[%$€£]?|#[A-Z/0]+[!?]?").fullmatch


def without_totals(rows: Iterable[Row], remarks: Remarks, is_data: IsData) -> Iterator[Row]:
    """Only the table's last rows can be totals, so such a row waits to see if another follows."""
    held: list[Row] = []
    seen: set[tuple[str, str]] = set()
    for row in rows:
        label = _label_of(row) if row.flat else None
        # One that comes again is a value of its column, such as the criterion `overall`.
        if label and label not in seen and not is_data(row):
            held.append(row)
            seen.add(label)
        else:
            yield from held
            held.clear()
            yield row
    for row in held:
        remarks.notice("This is taken for a row of totals, and is skipped.", row.place)


def _label_of(row: Row) -> tuple[str, str] | None:
    """A word such as `Total` and its column, if only numbers or formulas' errors follow it."""
    filled = ((name, text) for name, cell in row.values.items() if (text := cell.strip()))
    column, word = next(filled, ("", ""))
    if not _is_label(word):
        return None
    rest = [text for _, text in filled]
    is_numbers = all(len(text) <= _LONGEST_CELL and _is_number(text) for text in rest)
    return (column, word.casefold()) if rest and is_numbers else None
