"""Suites: listing and making them, and their tests."""

from pathlib import Path

from fastapi import Response

from calibrant.errors import InputError
from calibrant.features.reports.outcome import latest_scores
from calibrant.files.suite_file import is_suite_file
from calibrant.files.text import read_text
from calibrant.interfaces.sending import tests_in
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, Tab, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import suites

_ICON = "M12 3l9 5-9 5-9-5zM3 12.5l9 5 9-5M3 17l9 5 9-5"
_PAGE_SIZE = 50


@page("GET /suites", "viewer", menu=Menu("Evaluate", "Suites", 10, _ICON))
def list_suites(visit: Visit) -> Response:
    listed = suites.list_suites(visit.caller, limit=_PAGE_SIZE, **visit.fields("start"))
    latest = latest_scores(visit.caller.workspace, [each.id for each in listed.suites])
    return visit.render("suites/list.html", listed=listed, latest=latest)


@page("POST /suites", "editor")
def create_suite(visit: Visit) -> Response:
    caller, name = visit.caller, visit.text("name").strip()
    with visit.upload("file") as path:
        if not is_suite_file(path):
            tests = tests_in(caller, path, {})
        else:
            return _import_suite(visit, path, name)
    suite = suites.create_suite(caller, name=name or path.stem, tests=tests)
    return visit.redirect(url("suites", suite.id), _with_notices(visit, f"Made {suite.name}."))


def _import_suite(visit: Visit, path: Path, name: str) -> Response:
    format = "json" if path.suffix.lower() == ".json" else "yaml"
    try:
        suite = suites.import_suite(visit.caller, format=format, content=read_text(path))
    except InputError as error:
        raise InputError(f"{path.name}: {error.message.removeprefix('content: ')}") from None
    if name and name != suite.name:
        try:
            suite = suites.edit_suite(visit.caller, suite=suite.id, name=name)
        except InputError:
            suites.delete_suite(visit.caller, suite=suite.id)
            raise
    return visit.redirect(url("suites", suite.id), _with_notices(visit, f"Made {suite.name}."))


@page("GET /suites/{suite}", "viewer", tab=Tab("Tests", 10))
def list_tests(visit: Visit, suite: str) -> Response:
    return visit.render(
        "suites/tests.html",
        suite=suites.get_suite(visit.caller, suite=suite),
        listed=suites.list_tests(
            visit.caller, suite=suite, limit=_PAGE_SIZE, **visit.fields("start")
        ),
    )


@page("POST /suites/{suite}/tests/upload", "editor")
def upload_tests(visit: Visit, suite: str) -> Response:
    with visit.upload("file") as path:
        tests = tests_in(visit.caller, path, {})
    changed = suites.add_tests(visit.caller, suite=suite, tests=tests)
    notice = f"Added {len(tests):,}. This is now version {changed.version}."
    return visit.redirect(url("suites", suite), _with_notices(visit, notice))


@page("POST /suites/{suite}/tests", "editor")
def add_test(visit: Visit, suite: str) -> Response:
    test = {"question": visit.text("question"), "references": visit.lines("references")}
    changed = suites.add_tests(visit.caller, suite=suite, tests=[test])
    last_page = (changed.test_count - 1) // _PAGE_SIZE * _PAGE_SIZE
    notice = f"Added a test. This is now version {changed.version}."
    return visit.redirect(url("suites", suite, start=last_page or None), notice)


@page("POST /suites/{suite}/tests/remove", "editor")
def remove_test(visit: Visit, suite: str) -> Response:
    changed = suites.edit_suite(visit.caller, suite=suite, remove_test_ids=[visit.text("test")])
    notice = f"Removed a test. This is now version {changed.version}."
    return visit.redirect(url("suites", suite, **visit.fields("start")), notice)


@page("GET /suites/{suite}/export", "viewer")
def export_suite(visit: Visit, suite: str) -> Response:
    name = suites.get_suite(visit.caller, suite=suite).name
    return visit.download(suites.export_suite(visit.caller, suite=suite), f"{name}.yaml")


@page("POST /suites/{suite}/delete", "editor")
def delete_suite(visit: Visit, suite: str) -> Response:
    deleted = suites.delete_suite(visit.caller, suite=suite)
    return visit.redirect("/suites", f"Deleted {deleted.name}. Its runs stay.")


def _with_notices(visit: Visit, notice: str) -> str:
    return " ".join([notice, *visit.caller.listener.notices])
