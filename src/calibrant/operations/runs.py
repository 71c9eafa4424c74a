"""Operations on stored runs that make no call."""

from pathlib import Path

from pydantic import Field

from calibrant.domain.findings import RunSummary
from calibrant.domain.record import Record
from calibrant.domain.result import ResultFilter
from calibrant.errors import NotFoundError
from calibrant.features.reports.json_report import import_report
from calibrant.features.reports.outcome import summary_so_far
from calibrant.features.runs import lookup
from calibrant.features.runs.result_view import ResultView
from calibrant.features.suites.loading import find_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest
from calibrant.store.batches import has_open_batch
from calibrant.store.calibration.ratings import Ratings
from calibrant.store.runs import StoredRun


class RunRequest(Record):
    run: str
    """An id or the start of one; `last`; or a system's name, for its latest run."""


class ListRuns(PageRequest):
    suite: str | None = None
    system: str | None = None
    limit: int = Field(20, ge=1, le=1000)
    before: str | None = None
    """Only runs older than this one."""


class ListResults(RunRequest, PageRequest):
    only: ResultFilter | None = None
    tag: str | None = None


class CancelRuns(Record):
    runs: list[str] = Field(default_factory=list)
    """By default, the runs of the latest command that is still running."""


class CancelSuiteRuns(Record):
    suite: str


class ImportReportFile(Record):
    path: Path


class RunList(Page):
    runs: list[RunSummary]


class ResultPage(Page):
    results: list[ResultView]


@operation("GET runs", "read")
def list_runs(caller: Caller, request: ListRuns) -> RunList:
    """List runs, newest first."""
    workspace = caller.workspace
    runs = workspace.runs.page(
        request.start,
        request.limit + 1,
        suite=request.suite,
        system=request.system,
        before=lookup.find_run(workspace, request.before) if request.before else None,
    )
    page, next_start = request.take(runs)
    return _summaries(caller, page).model_copy(update={"next_start": next_start})


@operation("GET runs/{run}", "read")
def get_run(caller: Caller, request: RunRequest) -> RunSummary:
    """Read a run's status, score and counts."""
    return summary_so_far(caller.workspace, lookup.find_run(caller.workspace, request.run))


@operation("GET runs/{run}/results", "read")
def list_results(caller: Caller, request: ListResults) -> ResultPage:
    """Read a page of a run's results, in the suite's order."""
    stored = lookup.find_run(caller.workspace, request.run)
    page: list[ResultView] = []
    rows = lookup.find_rows(caller.workspace, stored, request.start, request.only, request.tag)
    for number, row in rows:
        if len(page) == request.limit:
            return ResultPage(results=page, next_start=number)
        page.append(ResultView.of(row))
    return ResultPage(results=page, next_start=None)


@operation("POST runs/cancel", "write")
def cancel_runs(caller: Caller, request: CancelRuns) -> RunList:
    """Stop runs, in whatever process they are. What they finished is kept."""
    workspace = caller.workspace
    runs = lookup.find_runs(workspace, request.runs) or lookup.running_launch(workspace)
    if not runs:
        raise NotFoundError("No run is running. `calibrant runs` lists them all.", field="runs")
    return _summaries(caller, _cancel(caller, runs))


@operation("POST runs/{run}/cancel", "write")
def cancel_run(caller: Caller, request: RunRequest) -> RunSummary:
    """Stop a run. What it finished is kept, and what is left of its escrow is released."""
    workspace = caller.workspace
    [stored] = _cancel(caller, [lookup.find_run(workspace, request.run)])
    return summary_so_far(workspace, stored)


@operation("POST suites/{suite}/cancel", "write")
def cancel_suite_runs(caller: Caller, request: CancelSuiteRuns) -> RunList:
    """Stop whatever runs of a suite are queued or running."""
    workspace = caller.workspace
    runs = lookup.runs_under_way(workspace, find_suite(workspace, request.suite).id)
    return _summaries(caller, _cancel(caller, runs))


@operation("DELETE runs/{run}", "destroy")
def delete_run(caller: Caller, request: RunRequest) -> RunSummary:
    """Delete a run and its results, and their ratings unless another run has the same answers."""
    stored = lookup.find_run(caller.workspace, request.run)
    summary = summary_so_far(caller.workspace, stored)
    lookup.delete_run(caller.workspace, stored)
    Ratings(caller.workspace).drop_if_unused(stored.answer_set)
    return summary


@operation(None, "write")
def import_report_file(caller: Caller, request: ImportReportFile) -> RunList:
    """Take in the runs of a JSON report."""
    return _summaries(caller, import_report(caller.workspace, request.path))


def _cancel(caller: Caller, runs: list[StoredRun]) -> list[StoredRun]:
    workspace = caller.workspace
    runs = lookup.cancel_runs(workspace, runs)
    # A server's workers see to batches. A command may be the only process there is.
    if caller.is_remote or not any(has_open_batch(workspace.database, s.number) for s in runs):
        return runs
    from calibrant.features.runs.batching.leftovers import cancel_batches

    return [cancel_batches(caller, stored) for stored in runs]


def _summaries(caller: Caller, runs: list[StoredRun]) -> RunList:
    return RunList(runs=[summary_so_far(caller.workspace, stored) for stored in runs])
