"""Where a sign-in lands."""

from fastapi import Response

from calibrant.interfaces.web.page import page
from calibrant.interfaces.web.visit import Visit


@page("GET /", "rater")
def home(visit: Visit) -> Response:
    return visit.redirect("/runs" if visit.may("viewer") else "/rate")
