"""How a suite is graded."""

import json
from typing import Any

from fastapi import Response

from calibrant.errors import ConflictError, InputError
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Tab, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.paging import all_pages
from calibrant.operations.suites import edit_suite, get_suite
from calibrant.operations.workspaces import list_scorers


@page("GET /suites/{suite}/scorers", "viewer", tab=Tab("Scorers", 20))
def scorers(visit: Visit, suite: str) -> Response:
    kinds = {each.type: each for each in all_pages(list_scorers, visit.caller).scorers}
    found = get_suite(visit.caller, suite=suite)
    return visit.render("suites/scorers.html", suite=found, kinds=kinds, options_text=_options_text)


@page("POST /suites/{suite}/grading", "editor")
def set_grading(visit: Visit, suite: str) -> Response:
    return _save(visit, suite, judge=visit.text("judge").strip(), **visit.fields("threshold"))


@page("POST /suites/{suite}/scorers", "editor")
def save_scorer(visit: Visit, suite: str) -> Response:
    """Adds one; or, given `replaces`, changes or removes the one with that key."""
    scorers: list[Any] = list(get_suite(visit.caller, suite=suite).spec.scorers)
    keys, replaced = [each.reported_key for each in scorers], visit.text("replaces")
    if replaced and replaced not in keys:
        raise ConflictError(f"The suite no longer has the scorer {replaced!r}. Reload the page.")
    place = keys.index(replaced) if replaced else len(keys)
    fields = visit.fields("type", "key", "weight", "threshold", "judge", "rubric")
    scorers[place : place + 1] = [] if visit.text("remove") else [_options(visit) | fields]
    return _save(visit, suite, scorers=scorers)


def _save(visit: Visit, suite: str, **changes: Any) -> Response:
    version = edit_suite(visit.caller, suite=suite, **changes).version
    return visit.redirect(url("suites", suite, "scorers"), f"Saved as version {version}.")


def _options_text(options: dict[str, Any]) -> str:
    rest = {name: value for name, value in options.items() if name != "rubric"}
    return json.dumps(rest, indent=2, ensure_ascii=False, default=str) if rest else ""


def _options(visit: Visit) -> dict[str, Any]:
    try:
        options = json.loads(visit.text("options").strip() or "{}")
    except (ValueError, RecursionError):
        options = None
    if not isinstance(options, dict):
        example = '{"keywords": ["refund"]}'
        raise InputError(f"Write the options as a JSON object, like `{example}`.", field="options")
    return options
