"""Calibration for a table of scores. Nothing is stored."""

from typing import Any

from pydantic import Field

from calibrant.domain.calibration import TableOptions
from calibrant.features.calibration.score_table import TableReport, calibrate_table
from calibrant.features.workspaces.caller import Caller
from calibrant.files.row import rows_of
from calibrant.files.score_table import ScoreTable
from calibrant.operations.operation import operation


class Calibrate(TableOptions):
    rows: list[dict[str, Any]] = Field(max_length=100_000)
    """Such as {"human": 4, "judges": {"gpt-5-mini": 5}}. A row without `human` is unrated."""


@operation("POST calibrate", "read")
def calibrate(caller: Caller, request: Calibrate) -> TableReport:
    """Measure judges against people's ratings in a table, and correct their scores."""
    table = ScoreTable("rows", request)
    return calibrate_table(table, table.read(rows_of(request.rows, table.remarks)), request)
