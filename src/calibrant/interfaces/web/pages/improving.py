"""Attempts to improve a judge's rubric."""

from fastapi import Response

from calibrant.domain.improvement import HEADLINES
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.improving import get_judge_improvement, improve_judge
from calibrant.operations.tasks import cancel_task, resume_task


@page("POST /calibration/improvements", "editor", is_slow=True)
def start(visit: Visit) -> Response:
    fields = visit.fields("suite_id", "scorer_key", "proposer", "max_cost_usd", "review")
    return _back_to(visit, improve_judge(visit.caller, background=True, **fields).id)


@page("GET /calibration/improvements/{task}", "viewer")
def show(visit: Visit, task: str) -> Response:
    attempt = get_judge_improvement(visit.caller, improvement=task)
    return visit.render("calibration/improvement.html", attempt=attempt, headlines=HEADLINES)


@page("POST /calibration/tasks/{task}/resume", "editor")
def resume(visit: Visit, task: str) -> Response:
    fields = visit.fields("add_funds_usd")
    return _back_to(visit, resume_task(visit.caller, task=task, background=True, **fields).id)


@page("POST /calibration/tasks/{task}/cancel", "editor", is_slow=True)
def cancel(visit: Visit, task: str) -> Response:
    return _back_to(visit, cancel_task(visit.caller, task=task).id)


def _back_to(visit: Visit, task: str) -> Response:
    return visit.redirect(url("calibration", "improvements", task))
