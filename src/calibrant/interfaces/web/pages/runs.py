"""Runs and their results."""

from fastapi import Response

from calibrant.domain.result import run_id_of
from calibrant.domain.run import UNDER_WAY
from calibrant.errors import NotFoundError
from calibrant.features.runs.result_view import ResultView
from calibrant.features.workspaces.caller import Caller
from calibrant.interfaces.web import choices
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import runs
from calibrant.operations.evaluating import retry_runs
from calibrant.operations.reports import write_report

_ICON = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M10 8.5l5.5 3.5-5.5 3.5z"
_PAGE_SIZE = 25
_SUFFIXES = {"markdown": "md", "junit": "xml"}


@page("GET /runs", "viewer", menu=Menu("Evaluate", "Runs", 20, _ICON))
def list_runs(visit: Visit) -> Response:
    filters = visit.fields("suite", "system", "start")
    listed = runs.list_runs(visit.caller, limit=_PAGE_SIZE, **filters)
    suites = list(choices.suite_names(visit).values())
    suites += [run.suite for run in listed.runs] + visit.texts("suite")
    return visit.render(
        "runs/list.html",
        listed=listed,
        suites=sorted(set(filter(None, suites))),
        is_live=any(run.status in UNDER_WAY for run in listed.runs),
    )


@page("GET /runs/{run}", "viewer")
def show_run(visit: Visit, run: str) -> Response:
    summary = runs.get_run(visit.caller, run=run)
    filters = visit.fields("only", "tag", "start")
    return visit.render(
        "runs/run.html",
        run=summary,
        listed=runs.list_results(visit.caller, run=summary.id, limit=_PAGE_SIZE, **filters),
        is_live=summary.status in UNDER_WAY,
    )


@page("GET /results/{result}", "viewer")
def show_result(visit: Visit, result: str) -> Response:
    summary = runs.get_run(visit.caller, run=run_id_of(result))
    return visit.render("runs/result.html", run=summary, result=_result_by_id(visit.caller, result))


def _result_by_id(caller: Caller, result: str) -> ResultView:
    run, _, number = result.rpartition(".")
    found = runs.list_results(caller, run=run, start=number, limit=1).results
    if not found:
        raise NotFoundError(f"Run {run} has no result {number}.")
    return found[0]


@page("GET /runs/{run}/report", "viewer")
def download_report(visit: Visit, run: str) -> Response:
    format = visit.text("format") or "html"
    report = write_report(visit.caller, runs=[run], format=format)
    return visit.download(report, f"{run}.{_SUFFIXES.get(format, format)}")


@page("POST /runs/{run}/cancel", "editor", is_slow=True)
def cancel(visit: Visit, run: str) -> Response:
    return visit.redirect(url("runs", runs.cancel_run(visit.caller, run=run).id))


@page("POST /runs/{run}/retry", "editor", is_slow=True)
def retry(visit: Visit, run: str) -> Response:
    outcome = retry_runs(visit.caller, runs=[run], background=True)
    return visit.redirect(url("runs", run), " ".join(outcome.notices))


@page("POST /runs/{run}/delete", "editor")
def delete(visit: Visit, run: str) -> Response:
    return visit.redirect("/runs", f"Deleted {runs.delete_run(visit.caller, run=run).id}.")
