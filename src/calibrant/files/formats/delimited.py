"""CSV and TSV, as spreadsheets save them and as people type them."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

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
from calibrant.files.remarks import Remarks
from calibrant.files.row import Row
from calibrant.files.text import read_lines

_SEPARATORS = ",;\t|"
_SAMPLE_CHARS = 200_000
_separator_line = re.compile(r'"?sep=([^" \r\n])"?[,;\t ]*\r?\n?', re.IGNORECASE).fullmatch
_is_code_fence = re.compile(r"```(?:csv|tsv)?\s*").fullmatch
_HOW_TO_QUOTE = 'Put the whole cell in quotes, and double each quote inside it ("").'


class _Shape(NamedTuple):
    separator: str
    header: Header
    padded: bool
    """A space follows each separator, and is no part of the cell."""
    most_cells: int
    """A row with more has been split where it should not be."""
    merit: tuple[int, bool, float, int]


def read_delimited(path: Path, remarks: Remarks, is_known: IsKnown) -> Iterator[Row]:
    # The limit is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD_CHARS))
    lines = read_lines(path)
    sample = _first_lines(lines)
    separators = "\t" + _SEPARATORS if path.suffix.lower() == ".tsv" else _SEPARATORS
    if sample and (declared := _separator_line(sample[0])):
        separators, sample[0] = declared[1], "\n"
    shapes = [shape for each in separators if (shape := _shape(sample, each, is_known))]
    if not shapes:
        return
    shape = max(shapes, key=lambda shape: shape.merit)
    rows = _numbered_rows(chain(sample, lines), shape, remarks)
    for place, header in islice(rows, shape.header.position, shape.header.position + 1):
        note_title(shape.header, place, remarks)
        while not header[-1].strip():
            header.pop()
        yield from _named_rows(rows, column_names(header, place, remarks), shape, remarks)


def _first_lines(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARS:
            break
    return sample


def _shape(sample: list[str], separator: str, is_known: IsKnown) -> _Shape | None:
    """How the file looks if `separator` is its separator; None if it is then empty."""
    rows = _sample_rows(sample, separator, padded=False)
    if not rows:
        return None
    header = find_header(rows, is_known)
    names = rows[header.position]
    padded = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    if padded:
        rows = _sample_rows(sample, separator, padded=True)
    widths = [len(row) for row in rows[header.position + 1 :]] or [len(names)]
    fitting = widths.count(len(names)) / len(widths)
    merit = (header.known_count, len(names) > 1, fitting, len(names))
    # Some programs end every row but the header with a separator.
    return _Shape(separator, header, padded, max(len(names), min(widths)), merit)


def _sample_rows(sample: list[str], separator: str, *, padded: bool) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # the real pass reports it, with its line
        for row in csv.reader(sample, delimiter=separator, skipinitialspace=padded):
            if _is_content(row):
                rows.append(row)
                if len(rows) == SAMPLE_ROWS:
                    break
    return rows


def _is_content(cells: list[str]) -> bool:
    """A table that was copied from a chat stands between code fences."""
    return not is_empty(cells) and not (len(cells) == 1 and _is_code_fence(cells[0]))


def _numbered_rows(
    lines: Iterable[str], shape: _Shape, remarks: Remarks
) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(
        lines, delimiter=shape.separator, skipinitialspace=shape.padded, strict=True
    )
    line = 1
    try:
        for cells in reader:
            if _is_content(cells):
                yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise remarks.fatal(f"line {line}", _describe(error)) from None


def _describe(error: csv.Error) -> str:
    if "field limit" in str(error):
        return (
            f"A cell is over the limit of {limits.MAX_FIELD_CHARS:,} characters. "
            "Shorten it, or close the quote that opens it."
        )
    if "end of data" in str(error):
        return f"A quote opens a cell and is never closed. {_HOW_TO_QUOTE}"
    return f"A quote opens a cell, but the next quote does not end it. {_HOW_TO_QUOTE}"


def _named_rows(
    rows: Iterator[tuple[str, list[str]]], names: list[str], shape: _Shape, remarks: Remarks
) -> Iterator[Row]:
    width = len(names)
    for place, cells in rows:
        if len(cells) > width:
            if len(cells) > shape.most_cells or not is_empty(cells[width:]):
                remarks.problem(
                    place,
                    f"The row has more cells than the header's {width}. Put quotes around a "
                    f"cell that holds {shape.separator!r}, or give each column a name.",
                )
                continue
            del cells[width:]
        elif len(cells) < width:
            if any("\n" in cell and shape.separator in cell for cell in cells):
                remarks.problem(
                    place,
                    "The row lacks cells, and a quote in it seems to have swallowed the next "
                    f"lines. {_HOW_TO_QUOTE}",
                )
                continue
            remarks.notice(
                f"The row has fewer cells than the header's {width}; the last are taken as empty.",
                place,
            )
            cells += [""] * (width - len(cells))
        if width > 1 and cells == names:
            remarks.notice("The header stands here again, and is skipped.", place)
        else:
            yield Row(place, dict(zip(names, cells, strict=True)), True)
