"""Writing the files that users bring."""

import json

import pytest

from calibrant.errors import InputError


def write(path, content):
    """Text is written as UTF-8 with its line endings untouched; a list, as JSON lines."""
    if isinstance(content, list):
        content = "".join(json.dumps(row) + "\n" for row in content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_workbook(path, **sheets):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def refusal(rows):
    """The message with which reading `rows` ends."""
    with pytest.raises(InputError) as caught:
        list(rows)
    return caught.value.message
