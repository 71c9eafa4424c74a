"""Operations that carry ratings to and from spreadsheets."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field

from calibrant.domain.rating import Rater, SheetRow
from calibrant.domain.record import Record
from calibrant.errors import InputError
from calibrant.features.calibration.answers import ResultFinder
from calibrant.features.calibration.importing import ImportedRatings, import_rows
from calibrant.features.calibration.nominating import refresh_default_judges
from calibrant.features.calibration.offering import Deck
from calibrant.features.calibration.ratings import ratings_in
from calibrant.features.calibration.rubrics import rubric_for_people
from calibrant.features.reports.formats.rating_sheets import blank_sheet, ratings_sheet
from calibrant.features.workspaces.caller import Caller
from calibrant.files.rating_sheet import MOST_ROWS, read_rating_sheet
from calibrant.files.remarks import Remarks
from calibrant.files.scale import Scale
from calibrant.operations.calibration import RaterScope
from calibrant.operations.operation import Document, operation


class SheetRequest(RaterScope):
    limit: int = Field(60, ge=1, le=1000)


class ExportRatings(RaterScope):
    rater_id: str | None = None
    """By default, everybody's."""


class ImportRatings(Record):
    content: str | None = None
    """A CSV file, as text. Give this or `rows`."""
    rows: list[SheetRow] | None = Field(None, min_length=1, max_length=MOST_ROWS)
    scale: str | None = None
    """Of the ratings in `content`, such as 1:5. By default 0:1."""
    run_id: str | None = None
    """For rows that name a test, and no result."""
    scorer_key: str | None = None
    """For rows that name none."""
    rater: Rater | None = None
    """For rows that name none. By default, the caller."""


@operation("GET calibration-ratings/sheet", "read")
def get_rating_sheet(caller: Caller, request: SheetRequest) -> Document:
    """Write what a person should rate next as a blind CSV file, for them to fill in."""
    deck = Deck(caller, request, request.rater_id)
    cards = deck.next_cards(request.limit)
    if not cards:
        raise InputError(
            "This rater has rated or skipped every answer. Name another run, scorer or rater."
            if deck.size
            else "There are no answers to rate. Run a suite, and let it finish."
        )
    rubric = rubric_for_people(deck.stacks[0].standard)
    return Document(blank_sheet(rubric, cards, request.rater_id), "text/csv")


@operation("GET calibration-ratings/export", "read")
def export_calibration_ratings(caller: Caller, request: ExportRatings) -> Document:
    """Write ratings, stale ones included, as a CSV file."""
    ratings = ratings_in(caller.workspace, request, rater_id=request.rater_id)
    return Document(ratings_sheet(ratings, ResultFinder(caller.workspace)), "text/csv")


@operation("POST calibration-ratings/import", "write")
def import_calibration_ratings(caller: Caller, request: ImportRatings) -> ImportedRatings:
    """Take in a spreadsheet of ratings, such as a filled-in rating sheet."""
    if (request.content is None) == (request.rows is None):
        raise InputError("Give either `content` or `rows`.", field="content")
    if request.rows and request.scale:
        raise InputError("`scale` is for `content`. In `rows`, give 0 to 1.", field="scale")
    rows = request.rows or _rows_in(caller, request.content or "", request.scale)
    imported = import_rows(
        caller, rows, run_id=request.run_id, scorer_key=request.scorer_key, rater=request.rater
    )
    refresh_default_judges(caller.workspace)
    return imported.model_copy(update={"notices": caller.listener.notices})


def _rows_in(caller: Caller, content: str, scale: str | None) -> list[SheetRow]:
    remarks = Remarks("content")
    # As a file, it is read by the same rules as one.
    with TemporaryDirectory() as folder:
        path = Path(folder, "content.csv")
        path.write_bytes(content.encode(errors="replace"))
        spelled = Scale.spelled(scale, "scale") if scale else Scale()
        rows = read_rating_sheet(path, spelled, remarks)
    caller.listener.notice_all(remarks.notices)
    return rows
