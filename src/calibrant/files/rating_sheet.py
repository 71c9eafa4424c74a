"""A spreadsheet of ratings: one that an expert has filled in, an export, or a team's own."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calibrant.domain.rating import Rater, SheetRow
from calibrant.files.columns import column_key
from calibrant.files.remarks import Remarks
from calibrant.files.row import Row
from calibrant.files.scale import AMOUNTS, OffScaleError, Scale
from calibrant.files.table import read_table
from calibrant.files.values import as_text, is_blank

MOST_ROWS = 20_000

# Where a table has several columns for one field, the first in this order is read.
_COLUMNS = {
    "test_result_id": ("result_id", "test_result_id"),
    "test_id": ("test_id", "id"),
    "scorer_key": ("scorer", "scorer_key"),
    "rubric_version": ("rubric_version",),
    "user_id": ("rater", "rater_id"),
    "display_name": ("rater_name",),
    "role": ("rater_role",),
    "score": ("rating", "human", "human_score", "human_rating", "score"),
    "reasoning": ("reasoning", "reason", "comment"),
    "duration_ms": ("duration_ms",),
    "corrected_reference": ("corrected_reference",),
    "bad_question": ("bad_question",),
}
_KEYS = {field: list(map(column_key, names)) for field, names in _COLUMNS.items()}
_KNOWN = {key for keys in _KEYS.values() for key in keys}
_SKIPS = ("skip", "skipped")
_DENIALS = ("no", "n", "false", "0", "-", "n/a")
# An export puts it before text that a spreadsheet would take for a formula.
_APOSTROPHE = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")


def read_rating_sheet(path: Path, scale: Scale, remarks: Remarks) -> list[SheetRow]:
    rows = []
    columns: set[str] = set()
    for row in read_table(path, remarks, lambda name: column_key(name) in _KNOWN):
        cells = _cells(row)
        columns.update(cells)
        try:
            if read := _read(cells, scale):
                rows.append(read)
        except OffScaleError as error:
            advice = "Correct it, or give the scale, such as --scale 1:5."
            remarks.problem(row.place, f"{error} {advice}", field="scale")
        except ValidationError as error:
            problem = error.errors()[0]
            remarks.problem(row.place, f"{problem['loc'][0]}: {problem['msg']}.")
        except ValueError as error:
            remarks.problem(row.place, str(error))
        if len(rows) > MOST_ROWS:
            raise remarks.fatal(row.place, f"The limit is {MOST_ROWS:,} rows. Split the file.")
    if not rows or "score" not in columns:
        raise remarks.fatal(
            "",
            "There must be a column `rating`, and rows with a `result_id` or a `test_id`. "
            "`calibrant ratings sheet` writes such a file.",
        )
    return rows


def _cells(row: Row) -> dict[str, Any]:
    by_key = {column_key(str(name)): value for name, value in row.values.items()}
    found = {field: [key for key in keys if key in by_key] for field, keys in _KEYS.items()}
    return {field: by_key[keys[0]] for field, keys in found.items() if keys}


def _read(cells: dict[str, Any], scale: Scale) -> SheetRow | None:
    texts: dict[str, Any] = {
        field: _APOSTROPHE.sub("", as_text(value).strip())
        for field, value in cells.items()
        if not is_blank(value)
    }
    if not texts:
        return None
    if "test_result_id" not in texts and "test_id" not in texts:
        raise ValueError("The row has no `result_id` or `test_id`, so it rates nothing. Give one.")
    rater = {name: texts.pop(name) for name in Rater.model_fields if name in texts}
    if texts.get("bad_question", "").casefold() in _DENIALS:
        del texts["bad_question"]
    if "rubric_version" in texts:
        texts["rubric_version"] = texts["rubric_version"].casefold().removeprefix("v")
    score = texts.pop("score", "")
    is_skipped = score.casefold() in _SKIPS
    return SheetRow(
        score=None if is_skipped else scale.read(score),
        skipped=is_skipped,
        duration_ms=AMOUNTS.number(texts.pop("duration_ms", None)),
        rater=Rater(**rater) if "user_id" in rater else None,
        **texts,
    )
