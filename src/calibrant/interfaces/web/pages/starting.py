"""What a run would cost, and starting it."""

from typing import Any

from fastapi import Response

from calibrant.errors import InputError
from calibrant.interfaces.web import choices
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Tab, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.evaluating import estimate_run, multi_release_run
from calibrant.operations.suites import get_suite


@page("GET /suites/{suite}/start", "viewer", tab=Tab("Estimate and start", 30), is_slow=True)
def estimate(visit: Visit, suite: str) -> Response:
    found = get_suite(visit.caller, suite=suite)
    releases = choices.releases(visit, visit.texts("releases"))
    estimate = obstacle = None
    try:
        estimate = estimate_run(visit.caller, suite=suite, **_settings(visit))
    except InputError as error:  # The form stays, since another choice may work.
        obstacle = error.message
    return visit.render(
        "suites/start.html", suite=found, releases=releases, estimate=estimate, obstacle=obstacle
    )


@page("POST /suites/{suite}/start", "editor", is_slow=True)
def start(visit: Visit, suite: str) -> Response:
    outcome = multi_release_run(visit.caller, suite=suite, **_settings(visit))
    notice = " ".join(outcome.notices)
    if len(outcome.runs) == 1:
        return visit.redirect(url("runs", outcome.runs[0].id), notice)
    return visit.redirect(url("runs", suite=outcome.runs[0].suite), notice)


def _settings(visit: Visit) -> dict[str, Any]:
    lists = {
        name: [each.strip() for each in visit.texts(name) if each.strip()]
        for name in ("systems", "releases")
    }
    # To the operation no choice means every system, which nobody who unticks them all wants.
    if visit.text("has_choice") and not any(lists.values()):
        raise InputError("Tick a system, or name one.", field="systems")
    return lists | visit.fields("limit", "repeats", "max_cost_usd") | {"background": True}
