"""What forms offer to choose from."""

from collections.abc import Iterable

from calibrant.features.reports.formats.wording import score
from calibrant.interfaces.web.visit import Visit
from calibrant.operations.runs import list_runs

_RELEASES_OF_A_SYSTEM = 10
LATEST_RUNS = 50


def suite_names(visit: Visit) -> dict[str, str]:
    """By id."""
    return visit.caller.workspace.suites.names()


def presets_to_ask(visit: Visit) -> dict[str, str]:
    """The names of those that have variants, by id. A rater who is kept to a suite has its own."""
    return {
        each.id: each.name
        for each in visit.caller.workspace.presets.all()
        if each.variants and visit.caller.suite_id in (None, each.suite)
    }


def releases(visit: Visit, chosen: Iterable[str] = ()) -> dict[str, bool]:
    """Whether each is active, by id: each system's latest few and active one, and those chosen."""
    recent = visit.caller.workspace.releases.recent(_RELEASES_OF_A_SYSTEM)
    return {release: False for release in chosen if release not in recent} | recent


def scored_runs(visit: Visit) -> dict[str, str]:
    """A label for each of the latest completed runs, by id. None for one who may not use them."""
    runs = list_runs(visit.caller, limit=LATEST_RUNS).runs if visit.may("editor") else []
    return {
        run.id: f"{run.release or run.system} on {run.suite}: {score(run.score)} ({run.id})"
        for run in runs
        if run.status == "completed" and run.score is not None
    }
