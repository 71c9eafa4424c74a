"""The rows of a user's table, in any format. What the columns mean is the caller's business."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from calibrant.files.formats.delimited import read_delimited
from calibrant.files.formats.grid import IsKnown
from calibrant.files.formats.json_reader import decode_json, describe_syntax_error, parse_json
from calibrant.files.formats.pasting import with_pasting_fix
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import NOT_A_ROW, Row, rows_of
from calibrant.files.text import read_lines, read_text
from calibrant.files.totals import IsData, without_totals


def read_table(
    path: Path,
    remarks: Remarks,
    is_known: IsKnown = lambda _: False,
    is_data: IsData = lambda _: False,
) -> Iterator[Row]:
    """Yields the good rows, and then raises every problem in `remarks`, the caller's included.

    `is_known` tells the names of columns from other text. That is how the header is found
    beneath a title, and the right sheet in a workbook.
    """
    reader = _READERS.get(path.suffix.lower())
    if path.suffix.lower() in _OTHER_SPREADSHEETS:
        raise remarks.fatal("", "This format cannot be read. Open it, and save it as .xlsx or CSV.")
    if reader is None:
        raise remarks.fatal(
            "", f"The name does not say a format that can be read. Use {', '.join(_READERS)}."
        )
    yield from without_totals(reader(path, remarks, is_known), remarks, is_data)
    remarks.raise_problems()


def _read_json_lines(path: Path, remarks: Remarks, is_known: IsKnown) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path), 1):
        if line.isspace():
            continue
        place = f"line {number}"
        try:
            values = decode_json(line.rstrip())
        except json.JSONDecodeError as error:
            if number == 1 and line.strip() in ("[", "{", "[{"):
                raise remarks.fatal(
                    place, "This is one JSON document, not an object a line. Name it .json."
                ) from None
            fix = with_pasting_fix(line, "Put one object on each line.")
            remarks.problem(place, f"{describe_syntax_error(error)} {fix}")
        except ValueError as error:
            remarks.problem(place, str(error))
        else:
            if isinstance(values, dict):
                yield Row(place, values)
            else:
                remarks.problem(place, NOT_A_ROW)


def _read_json(path: Path, remarks: Remarks, is_known: IsKnown) -> Iterator[Row]:
    document = parse_json(read_text(path), remarks.source)
    return rows_of(_unwrap(document, remarks, is_known), remarks)


def _read_yaml(path: Path, remarks: Remarks, is_known: IsKnown) -> Iterator[Row]:
    from calibrant.files.formats.yaml_reader import parse_yaml

    document = parse_yaml(read_text(path), remarks.source)
    return rows_of(_unwrap(document, remarks, is_known), remarks)


def _read_workbook(path: Path, remarks: Remarks, is_known: IsKnown) -> Iterator[Row]:
    from calibrant.files.formats.workbook import read_workbook

    return read_workbook(path, remarks, is_known)


def _unwrap(document: Any, remarks: Remarks, is_known: IsKnown) -> list[Any]:
    """The list of rows: the document itself, a list that it wraps, or it as the only row."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or not document:
        return [document] if document else []
    if isinstance(tests := document.get("tests"), list):
        if unread := [key for key in ("defaultTest", "scenarios") if key in document]:
            remarks.notice(f"Only `tests` is read, and not {' or '.join(unread)}.")
        return tests
    lists = {
        key: value
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    if any(map(is_known, document)):
        # It may be one row, whose own lists (a conversation, contexts) are no table.
        lists = {key: value for key, value in lists.items() if not is_known(key)}
    if len(lists) > 1:
        understood = {key: rows for key, rows in lists.items() if any(map(is_known, rows[0]))}
        if len(understood) != 1:
            raise remarks.fatal(
                "",
                f"There are several lists of rows: {', '.join(map(excerpt, lists))}. "
                "Keep one, or call the right one `tests`.",
            )
        lists = understood
    if lists:
        return next(iter(lists.values()))
    if len(document) == 1 and isinstance(inner := next(iter(document.values())), dict | list):
        return [document] if any(map(is_known, document)) else _unwrap(inner, remarks, is_known)
    return [document]


_OTHER_SPREADSHEETS = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers")
_READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".json": _read_json,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".yaml": _read_yaml,
    ".yml": _read_yaml,
    ".xlsx": _read_workbook,
}
