"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from calibrant.files import limits
from calibrant.files.formats.grid import (
    SAMPLE_ROWS,
    Header,
    IsKnown,
    column_names,
    find_header,
    is_empty,
    note_title,
)
from calibrant.files.formats.number_formats import (
    NumberFormat,
    SheetFormats,
    column_number,
    read_formats,
)
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import Row
from calibrant.files.text import reading

# A cell with content. One that is only formatted closes its own tag.
_filled_cells = re.compile(rb'[<:]c [^<>]{0,99}?\br="([A-Z]{1,7})([0-9]{1,12})"[^<>/]{0,99}>')
_DAMAGE = (
    *(CalamineError, ExpatError, zipfile.BadZipFile, zlib.error),
    *(EOFError, LookupError, RuntimeError, ValueError),
)


class _Sheet(NamedTuple):
    cells: CalamineSheet
    header: Header


def read_workbook(path: Path, remarks: Remarks, is_known: IsKnown) -> Iterator[Row]:
    try:
        with reading(path, limits.MAX_DOCUMENT_BYTES), zipfile.ZipFile(path) as archive:
            _check_size(archive, remarks)
            with CalamineWorkbook.from_path(path) as book:
                sheet = _best_sheet(book, remarks, is_known)
            formats = read_formats(archive, sheet.cells.name) if sheet else {}
    except _DAMAGE:
        raise remarks.fatal(
            "",
            "This is not a readable .xlsx workbook: it is damaged, has a password, or is another "
            "format under this name. Open it, and save it as .xlsx or CSV.",
        ) from None
    if sheet is not None:
        yield from _named_rows(sheet, formats, remarks)


def _check_size(archive: zipfile.ZipFile, remarks: Remarks) -> None:
    if sum(part.file_size for part in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
        raise remarks.fatal(
            "",
            "Unpacked, the workbook is over the limit of "
            f"{limits.MAX_UNPACKED_BYTES // limits.MEGABYTE} MB. Save the sheet as CSV.",
        )
    for part in archive.infolist():
        with archive.open(part) as content:
            column, row = _furthest_cell(content)
        if column_number(column) * row > limits.MAX_SHEET_CELLS:
            raise remarks.fatal(
                "",
                f"A sheet reaches to column {column} and row {row}, over the limit of "
                f"{limits.MAX_SHEET_CELLS:,} cells. Clear the stray cells, or save it as CSV.",
            )


def _furthest_cell(content: IO[bytes]) -> tuple[str, int]:
    columns, last_row, tail = {b""}, 0, b""
    while block := content.read(limits.MEGABYTE):
        if found := _filled_cells.findall(tail + block):
            columns.update(column for column, _ in found)
            last_row = max(last_row, max(int(row) for _, row in found))
        tail = block[-256:]
    return max(columns, key=lambda column: (len(column), column)).decode(), last_row


def _best_sheet(book: CalamineWorkbook, remarks: Remarks, is_known: IsKnown) -> _Sheet | None:
    """The first visible sheet whose header is understood; failing that, the first with rows."""
    best = None
    names = []
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible:
            continue
        cells = book.get_sheet_by_name(about.name)
        sample = [row for _, row in islice(_text_rows(cells, {}), SAMPLE_ROWS)]
        if len(sample) < 2:
            continue
        names.append(about.name)
        header = find_header(sample, is_known)
        if best is None or min(header.known_count, 2) > best.header.known_count:
            best = _Sheet(cells, header)
    if best is not None and len(names) > 1:
        others = ", ".join(excerpt(name) for name in names if name != best.cells.name)
        remarks.notice(f"The sheet {excerpt(best.cells.name)} is read, and not {others}.")
    return best


def _text_rows(sheet: CalamineSheet, formats: SheetFormats) -> Iterator[tuple[int, list[str]]]:
    if sheet.start is None:
        return
    for number, values in enumerate(sheet.iter_rows(), 1):
        in_row = formats.get(number, {})
        cells = [
            value if type(value) is str else _as_shown(value, in_row.get(column))
            for column, value in enumerate(values, sheet.start[1])
        ]
        if not is_empty(cells):
            yield number, cells


def _named_rows(sheet: _Sheet, formats: SheetFormats, remarks: Remarks) -> Iterator[Row]:
    rows = _text_rows(sheet.cells, formats)
    header_number, header = next(islice(rows, sheet.header.position, None))
    note_title(sheet.header, f"row {header_number}", remarks)
    names = column_names(header, f"row {header_number}", remarks)
    merged = _merged_down(sheet.cells, header_number)
    above = header
    for number, cells in rows:
        for column in merged.get(number, ()):
            cells[column] = above[column]
        above = cells
        if len(names) > 1 and cells == header:
            remarks.notice("The header stands here again, and is skipped.", f"row {number}")
        else:
            yield Row(f"row {number}", dict(zip(names, cells, strict=True)), True)


def _merged_down(sheet: CalamineSheet, header_number: int) -> dict[int, list[int]]:
    """By row, the columns that are merged with the cell above, and so show its value."""
    columns: dict[int, list[int]] = {}
    (_, first_column), (last_row, last_column) = sheet.start or (0, 0), sheet.end or (0, 0)
    reached: dict[int, int] = {}  # So that ranges which overlap cost no more than the sheet.
    for (top, left), (bottom, _) in sorted(sheet.merged_cell_ranges or []):
        if top >= header_number and first_column <= left <= last_column:
            for number in range(max(top, reached.get(left, 0)) + 2, min(bottom, last_row) + 2):
                columns.setdefault(number, []).append(left - first_column)
            reached[left] = max(bottom, reached.get(left, 0))
    return columns


def _as_shown(value: Any, number_format: NumberFormat | None = None) -> str:
    """A cell as Excel shows it, but unrounded, and with dates as ISO 8601."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        # Excel shows 15 digits, so that 0.1 + 0.2 is 0.3.
        shown = f"{value:.15g}"
        if value and not 1e-10 < abs(value) < 1e21:
            return shown
        return number_format.show(Decimal(shown)) if number_format else f"{Decimal(shown):f}"
    if isinstance(value, datetime):
        day = value.date().isoformat()
        return day if value.time() == time() else f"{day} {_as_shown(value.time())}"
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
