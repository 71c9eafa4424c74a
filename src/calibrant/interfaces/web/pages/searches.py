"""AutoRAG's searches with their frontiers, and audits with the chunks that they flagged."""

from typing import Any

from fastapi import Response

from calibrant.features.autorag import wording
from calibrant.interfaces.web import choices, frontier_chart
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, page
from calibrant.interfaces.web.pages.tasks import to_page_of
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.audits import get_audit, start_audit
from calibrant.operations.autorag import apply_autorag_trial, get_autorag_cycle, start_autorag_cycle
from calibrant.operations.tasks import list_tasks

_SEARCH_ICON = "M4 4v16h16M7 16l4-6 4-2 5-1"
_FLAG_ICON = "M6 21V4h12l-3 4.5 3 4.5H6"
_LISTED = 20


@page("GET /searches", "viewer", menu=Menu("Improve", "AutoRAG", 50, _SEARCH_ICON))
def searches(visit: Visit) -> Response:
    listed = list_tasks(visit.caller, kind="autorag", limit=_LISTED, **visit.fields("start"))
    found = [get_autorag_cycle(visit.caller, search=task.id) for task in listed.tasks]
    return _render(visit, "searches", searches=found, listed=listed, suites=_suites(visit))


@page("POST /searches", "editor", is_slow=True)
def start_search(visit: Visit) -> Response:
    fields = visit.fields(
        "suite_id", "system", "method", "trials", "max_context_chars", "max_cost_usd"
    )
    return to_page_of(visit, start_autorag_cycle(visit.caller, background=True, **fields))


@page("GET /searches/{search}", "viewer")
def search(visit: Visit, search: str) -> Response:
    found = get_autorag_cycle(visit.caller, search=search)
    chart = frontier_chart.FrontierChart(found)
    return _render(visit, "search", search=found, chart=chart, frame=frontier_chart)


@page("POST /searches/{search}/apply", "editor", is_slow=True)
def apply(visit: Visit, search: str) -> Response:
    release = apply_autorag_trial(visit.caller, search=search, **visit.fields("trial"))
    return visit.redirect(url("searches", search), f"{release.id} is active.")


@page("GET /audits", "viewer", menu=Menu("Improve", "Audits", 55, _FLAG_ICON))
def audits(visit: Visit) -> Response:
    listed = list_tasks(visit.caller, kind="audit", limit=_LISTED, **visit.fields("start"))
    found = [get_audit(visit.caller, audit=task.id) for task in listed.tasks]
    return _render(visit, "audits", audits=found, listed=listed, suites=_suites(visit))


@page("POST /audits", "editor", is_slow=True)
def begin_audit(visit: Visit) -> Response:
    fields = visit.fields("suite", "system", "max_cost_usd")
    return to_page_of(visit, start_audit(visit.caller, background=True, **fields))


@page("GET /audits/{audit}", "viewer")
def audit(visit: Visit, audit: str) -> Response:
    return _render(visit, "audit", audit=get_audit(visit.caller, audit=audit))


def _suites(visit: Visit) -> dict[str, str]:
    return choices.suite_names(visit) if visit.may("editor") else {}


def _render(visit: Visit, template: str, **values: Any) -> Response:
    return visit.render(f"tuning/{template}.html", words=wording, **values)
