"""Ratings by spreadsheet, for an expert who would rather not use the cards."""

from fastapi import Response

from calibrant.errors import InputError
from calibrant.features.reports.formats.rating_sheets import took_in
from calibrant.files.rating_sheet import read_rating_sheet
from calibrant.files.remarks import Remarks
from calibrant.files.scale import Scale
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import rating_sheets

_SCOPE = ("suite_id", "scorer_key")


@page("GET /calibration/sheet", "viewer", is_slow=True)
def download_sheet(visit: Visit) -> Response:
    # Without a name, the sheet's ratings would pass for those of whoever uploads it.
    rater = visit.text("rater_id").strip()
    if not rater:
        raise InputError("Say who will fill the sheet in.", field="raterId")
    fields = visit.fields(*_SCOPE, "limit")
    sheet = rating_sheets.get_rating_sheet(visit.caller, rater_id=rater, **fields)
    return visit.download(sheet, "answers-to-rate.csv")


@page("POST /calibration/sheet", "editor", is_slow=True)
def upload_sheet(visit: Visit) -> Response:
    scale = Scale.spelled(visit.text("scale"), "scale") if visit.text("scale") else Scale()
    with visit.upload("file") as path:
        remarks = Remarks(path.name)
        rows = read_rating_sheet(path, scale, remarks)
    imported = rating_sheets.import_calibration_ratings(
        visit.caller, rows=rows, **visit.fields("scorer_key")
    )
    notice = " ".join([took_in(imported), *remarks.notices])
    return visit.redirect(url("calibration", **visit.fields(*_SCOPE)), notice)


@page("GET /calibration/ratings", "viewer", is_slow=True)
def download_ratings(visit: Visit) -> Response:
    ratings = rating_sheets.export_calibration_ratings(visit.caller, **visit.fields(*_SCOPE))
    return visit.download(ratings, "ratings.csv")
