"""Auto-Fix: starting a loop, its timeline, and reviewing its patches."""

from typing import Any

from fastapi import Response

from calibrant.errors import InputError
from calibrant.features.autofix import wording as loop_wording
from calibrant.features.autofix.applying import can_be_applied
from calibrant.interfaces.web import choices
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, Tab, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import autofix
from calibrant.operations.releases import roll_back_release
from calibrant.operations.suites import get_suite
from calibrant.operations.tasks import list_tasks

_ICON = "M20 12a8 8 0 1 1-2.6-5.9M20 4v4h-4M9 12l2 2 4-4"
_SETTINGS = ("system", "proposer", "max_iterations", "target_score", "max_cost_usd")


@page("GET /loops", "viewer", menu=Menu("Improve", "Auto-Fix", 40, _ICON))
def loops(visit: Visit) -> Response:
    caller = visit.caller
    listed = list_tasks(caller, kind="autofix", limit=20, **visit.fields("start"))
    return _render(
        visit,
        "list",
        loops=[autofix.get_auto_fix_loop(caller, loop=task.id) for task in listed.tasks],
        next_start=listed.next_start,
        suites=choices.suite_names(visit),
    )


@page("GET /loops/new", "viewer", is_slow=True)
def new_loop(visit: Visit) -> Response:
    suite = get_suite(visit.caller, suite=visit.text("suite"))
    systems = list(suite.systems or visit.caller.project.systems)
    settings = {"system": next(iter(systems), None)} | visit.fields(*_SETTINGS)
    try:
        found = autofix.calculate_escrow(visit.caller, suite=suite.id, **settings)
        estimate: dict[str, Any] = {"calculation": found, "problem": None}
    except InputError as error:
        estimate = {"calculation": None, "problem": error.message}
    models = {"": "Default"} | {m: m for m in visit.caller.project.models}
    return _render(
        visit, "new", suite=suite, systems=systems, models=models, settings=settings, **estimate
    )


@page("POST /loops", "editor", is_slow=True)
def start(visit: Visit) -> Response:
    fields = visit.fields("suite", "guidelines", "confirm_cost", *_SETTINGS)
    fields["review"] = bool(visit.text("review"))
    begun = autofix.start_auto_fix_loop(visit.caller, background=True, **fields)
    return visit.redirect(url("loops", begun.id))


@page("GET /loops/{loop}", "viewer", tab=Tab("Timeline", 10))
def timeline(visit: Visit, loop: str) -> Response:
    return _render(visit, "timeline", tuned=autofix.get_auto_fix_loop(visit.caller, loop=loop))


@page("GET /loops/{loop}/patches", "viewer", tab=Tab("Patches", 20))
def patches(visit: Visit, loop: str) -> Response:
    return _render(visit, "patches", tuned=autofix.get_auto_fix_loop(visit.caller, loop=loop))


@page("POST /loops/{loop}/review", "editor")
def review(visit: Visit, loop: str) -> Response:
    decisions = [each.partition(" ") for each in visit.texts("decision")]
    fields = visit.fields("guidelines", "more_iterations", "finish", "add_funds_usd")
    for verb in ("accept", "reject"):
        fields[verb] = [patch for chosen, _, patch in decisions if chosen == verb]
    autofix.review_auto_fix_loop(visit.caller, loop=loop, background=True, **fields)
    return visit.redirect(url("loops", loop), "Your review is recorded, and the loop goes on.")


@page("POST /loops/{loop}/cancel", "editor")
def cancel(visit: Visit, loop: str) -> Response:
    autofix.cancel_auto_fix_loop(visit.caller, loop=loop)
    return visit.redirect(url("loops", loop), "The loop ends, and its unspent escrow is released.")


@page("POST /loops/{loop}/apply", "editor")
def apply(visit: Visit, loop: str) -> Response:
    release = autofix.apply_auto_fix_loop(visit.caller, loop=loop)
    return visit.redirect(url("loops", loop), f"{release.id} is active.")


@page("POST /loops/{loop}/roll-back", "editor")
def roll_back(visit: Visit, loop: str) -> Response:
    found = autofix.get_auto_fix_loop(visit.caller, loop=loop)
    if found.release is None:
        raise InputError("This loop made no release to roll back.")
    release = roll_back_release(visit.caller, release=found.release)
    return visit.redirect(url("loops", loop), f"{release.id} is active again.")


def _render(visit: Visit, template: str, **values: Any) -> Response:
    return visit.render(
        f"loops/{template}.html", said=loop_wording, can_be_applied=can_be_applied, **values
    )
