"""A suite's scores over time, and by route."""

from fastapi import Response

from calibrant.errors import NotFoundError
from calibrant.interfaces.web.page import Tab, page
from calibrant.interfaces.web.timeline import Timeline
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.reports import route_performance
from calibrant.operations.runs import list_runs
from calibrant.operations.suites import get_suite

_RUNS_DRAWN = 60


@page("GET /suites/{suite}/history", "viewer", tab=Tab("History", 40))
def history(visit: Visit, suite: str) -> Response:
    found = get_suite(visit.caller, suite=suite)
    listed = list_runs(visit.caller, suite=found.id, limit=_RUNS_DRAWN, **visit.fields("start"))
    timeline = Timeline(listed.runs[::-1])
    return visit.render("suites/history.html", suite=found, listed=listed, timeline=timeline)


@page("GET /suites/{suite}/routes", "viewer", tab=Tab("Routes", 50), is_slow=True)
def routes(visit: Visit, suite: str) -> Response:
    found = get_suite(visit.caller, suite=suite)
    try:
        performance = route_performance(visit.caller, suite=found.id)
    except NotFoundError:
        performance = None
    return visit.render("suites/routes.html", suite=found, performance=performance)
