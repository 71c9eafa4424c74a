"""Attempts to improve a judge's rubric."""

from fastapi import Response

from calibrant.domain.improvement import HEADLINES
from calibrant.interfaces.web.page import page
from calibrant.interfaces.web.pages.tasks import to_page_of
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.improving import get_judge_improvement, improve_judge


@page("POST /calibration/improvements", "editor", is_slow=True)
def start(visit: Visit) -> Response:
    fields = visit.fields("suite_id", "scorer_key", "proposer", "max_cost_usd", "review")
    return to_page_of(visit, improve_judge(visit.caller, background=True, **fields))


@page("GET /calibration/improvements/{task}", "viewer")
def show(visit: Visit, task: str) -> Response:
    attempt = get_judge_improvement(visit.caller, improvement=task)
    return visit.render("calibration/improvement.html", attempt=attempt, headlines=HEADLINES)
