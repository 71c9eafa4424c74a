"""A file of answers to import: `testId`, `text` and perhaps `latencyMs`, in any table's format."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calibrant.domain.external import ImportedAnswer
from calibrant.files.columns import ANSWER_FIELDS, TEST_FIELDS, column_key
from calibrant.files.remarks import Remarks
from calibrant.files.row import Row
from calibrant.files.scale import AMOUNTS
from calibrant.files.table import read_table
from calibrant.files.validation import describe
from calibrant.files.values import as_text

# By the field, the columns that may hold it, the first preferred.
_COLUMNS = {
    "testId": [column_key(name) for name in TEST_FIELDS["id"].names.split()],
    "text": ["text", *map(column_key, ANSWER_FIELDS["answer"].names.split())],
    "latencyMs": ["latencyms"],
}


def read_answers(path: Path) -> list[ImportedAnswer]:
    """Other columns are ignored. An empty cell is an empty answer."""
    remarks = Remarks(str(path))
    answers = []
    for row in read_table(path, remarks, _is_known, _is_answer):
        try:
            answers.append(ImportedAnswer.model_validate(_fields(row)))
        except ValidationError as error:
            for detail in error.errors():
                field = str(detail["loc"][0])
                remarks.problem(row.place, f"{field}: {describe(detail)}", field=field)
        except ValueError as error:
            remarks.problem(row.place, str(error))
    if not answers:
        raise remarks.fatal("", 'There are no answers. Give [{"testId": "...", "text": "..."}].')
    return answers


def _is_known(name: str) -> bool:
    return any(column_key(name) in keys for keys in _COLUMNS.values())


def _is_answer(row: Row) -> bool:
    fields = _fields(row)
    return "testId" in fields and bool(fields.get("text", "").strip())


def _fields(row: Row) -> dict[str, Any]:
    values = {column_key(name): value for name, value in row.values.items()}
    fields: dict[str, Any] = {}
    for field, keys in _COLUMNS.items():
        value = next((values[key] for key in keys if values.get(key) is not None), None)
        if value is None:
            continue
        text = as_text(value)
        if field == "text":
            fields[field] = text
        elif field == "latencyMs":
            with suppress(ValueError):  # Left as text, it is refused under its own name.
                fields[field] = AMOUNTS.number(text)
            fields.setdefault(field, text)
        elif text.strip():
            fields[field] = text.strip()
    return fields
