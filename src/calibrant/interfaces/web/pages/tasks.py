"""Resuming and cancelling a task of any kind, from the page that shows it."""

from fastapi import Response

from calibrant.domain.task import Task
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.tasks import cancel_task, resume_task

_SHOWN_UNDER = {
    "audit": ["audits"],
    "autofix": ["loops"],
    "autorag": ["searches"],
    "finetune": ["finetunes"],
    "gate": ["finetunes", "gates"],
    "rubric": ["calibration", "improvements"],
}


@page("POST /tasks/{task}/resume", "editor")
def resume(visit: Visit, task: str) -> Response:
    funds = visit.fields("add_funds_usd")
    return to_page_of(visit, resume_task(visit.caller, task=task, background=True, **funds))


@page("POST /tasks/{task}/cancel", "editor", is_slow=True)
def cancel(visit: Visit, task: str) -> Response:
    return to_page_of(visit, cancel_task(visit.caller, task=task))


def to_page_of(visit: Visit, task: Task) -> Response:
    return visit.redirect(url(*_SHOWN_UNDER[task.kind], task.id))
