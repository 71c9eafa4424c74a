"""Two runs side by side."""

from fastapi import Response

from calibrant.domain.findings import RunSummary
from calibrant.domain.run import WHOLE
from calibrant.errors import InputError
from calibrant.features.reports.formats.overview import Overview
from calibrant.interfaces.web.choices import LATEST_RUNS
from calibrant.interfaces.web.page import Menu, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.reports import compare_runs
from calibrant.operations.runs import get_run, list_runs

_ICON = "M4 4h6v16H4zM14 4h6v16h-6z"
_CHANGES_SHOWN = 20


@page("GET /compare", "viewer", menu=Menu("Evaluate", "Compare", 30, _ICON))
def compare(visit: Visit) -> Response:
    caller = visit.caller
    latest = list_runs(caller, limit=LATEST_RUNS).runs
    a = _chosen(visit, "run") or _first_completed(latest)
    alike = list_runs(caller, suite=a.suite, limit=LATEST_RUNS).runs if a else []
    b = _chosen(visit, "against") or (_baseline_for(a, alike) if a else None)
    comparison = overview = obstacle = None
    if a and b:
        limit = visit.text("limit") or _CHANGES_SHOWN
        try:
            comparison = compare_runs(caller, run=a.id, against=b.id, limit=limit)
            overview = Overview([a, b], [comparison], [])
            if a.system == b.system and a.release and b.release and a.release != b.release:
                overview.names = {a.id: a.release, b.id: b.release}
        except InputError as error:  # The form stays, since another pair may work.
            obstacle = error.message
    offered = {run.id: run for run in (*latest, *alike, a, b) if run}
    return visit.render(
        "runs/comparison.html",
        a=a,
        b=b,
        offered=list(offered.values()),
        comparison=comparison,
        overview=overview,
        obstacle=obstacle,
    )


def _chosen(visit: Visit, name: str) -> RunSummary | None:
    return get_run(visit.caller, run=visit.text(name)) if visit.text(name) else None


def _baseline_for(run: RunSummary, alike: list[RunSummary]) -> RunSummary | None:
    """What to show until one is chosen: the system's run before, or else the suite's latest."""
    others = [each for each in alike if each.id != run.id]
    earlier = [
        each for each in others if each.system == run.system and each.created_at < run.created_at
    ]
    return _first_completed(earlier + others)


def _first_completed(runs: list[RunSummary]) -> RunSummary | None:
    return next((run for run in runs if run.status in WHOLE), None)
