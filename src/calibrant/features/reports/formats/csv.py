"""One row for each result, for a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from calibrant.domain.answer import Route
from calibrant.domain.case import question_text
from calibrant.domain.result import Row
from calibrant.domain.run import Run
from calibrant.features.reports.formats.text import visible
from calibrant.features.reports.report import Report

Cell = str | float | None

_COLUMNS = [
    "system",
    "test_id",
    "repeat",
    "question",
    "references",
    "answer",
    "status",
    "score",
    "passed",
    "refusal",
    "truncated",
    "error",
    "diagnosis",
    "diagnosis_explanation",
    "tags",
    "group",
    "latency_ms",
    "release",
    "index_id",
    "index_group_id",
    "run_id",
    "result_id",
]
_SCORER_COLUMNS = ["score", "status", "reasoning"]
_MOST_OWN_COLUMNS = 100
_NO_ROUTE = Route()

# Without it, Excel reads the file in the machine's legacy code page.
_BYTE_ORDER_MARK = "\ufeff"
# Excel holds 32,767 UTF-16 units in a cell, and spills the rest into broken rows.
_CELL_LIMIT = 32_000
_SHORTENED = " [shortened]"
_FORMULA_START = re.compile(r"^(?=[\t\n]|\s*[=+\-@＝＋－＠])")


def render(report: Report) -> Iterator[str]:
    keys = list(dict.fromkeys(info.key for run in report.evidence for info in run.run.scorers))
    header = _COLUMNS + [f"{key}.{column}" for key in keys for column in _SCORER_COLUMNS]
    names = _own_columns(report)
    rows = (
        _cells(each.run, row, keys) + [_own_cell(row.case.metadata.get(name)) for name in names]
        for each in report.evidence
        for row in each.rows()
    )
    return table(header + [f"metadata.{name}" for name in names], rows)


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[str]:
    """The lines of a CSV file that is safe to open in a spreadsheet."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)

    def line(cells: Sequence[Cell]) -> str:
        buffer.seek(0)
        buffer.truncate()
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)
        return buffer.getvalue()

    yield _BYTE_ORDER_MARK + line(header)
    yield from map(line, rows)


def _cells(run: Run, row: Row, keys: Sequence[str]) -> list[Cell]:
    case, result, answer = row.case, row.result, row.result.answer
    route = (answer and answer.route) or _NO_ROUTE
    cells: list[Cell] = [
        run.system,
        case.id,
        result.repeat,
        question_text(case.question),
        "\n".join(case.references),
        answer.text if answer else None,
        result.status,
        result.score,
        result.passed,
        result.refusal,
        answer.truncated if answer else None,
        result.error,
        result.diagnosis.kind if result.diagnosis else None,
        result.diagnosis.explanation if result.diagnosis else None,
        ", ".join(case.tags),
        case.group,
        round(answer.latency_ms, 1) if answer and answer.latency_ms is not None else None,
        route.release_slug_version or run.release,
        route.rag_vector_index_id,
        route.rag_vector_group_id,
        run.id,
        row.id,
    ]
    for key in keys:
        score = result.scores.get(key)
        cells += [score.score, score.status, score.reasoning] if score else [None, None, None]
    return cells


def _own_columns(report: Report) -> list[str]:
    """What a user's table had beside its tests is kept as their metadata."""
    rows = (row for each in report.evidence for row in each.rows())
    names = dict.fromkeys(name for row in rows for name in row.case.metadata)
    return list(islice(names, _MOST_OWN_COLUMNS))


def _own_cell(value: object) -> Cell:
    if value is None or isinstance(value, str | int | float):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def _as_text(text: str) -> str:
    """A cell that a spreadsheet will show and never evaluate."""
    text = _FORMULA_START.sub("'", visible(text))
    if len(text) * 2 > _CELL_LIMIT and len(units := text.encode("utf-16-le")) > _CELL_LIMIT * 2:
        return units[: _CELL_LIMIT * 2].decode("utf-16-le", "ignore") + _SHORTENED
    return text
