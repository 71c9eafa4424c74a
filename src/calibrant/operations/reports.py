"""Operations that compare runs and write reports."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from calibrant.domain.findings import Comparison, GateVerdict, RunSummary
from calibrant.domain.record import Record
from calibrant.domain.result import Row
from calibrant.domain.run import Evidence
from calibrant.features.reports import routes
from calibrant.features.reports.formats import render
from calibrant.features.reports.json_report import import_report_content, render_json
from calibrant.features.reports.outcome import Outcome, comparison_of, outcome_of, summary_of
from calibrant.features.reports.report import Report
from calibrant.features.reports.routes import RoutePerformance
from calibrant.features.runs.lookup import evidence_of, find_run, find_runs, latest_launch
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.concealing import concealed
from calibrant.operations.operation import Document, operation

ReportFormat = Literal["html", "markdown", "csv", "json", "junit"]

_MEDIA_TYPES: dict[ReportFormat, str] = {
    "html": "text/html",
    "markdown": "text/markdown",
    "csv": "text/csv",
    "json": "application/json",
    "junit": "application/xml",
}


class CompareRuns(Record):
    run: str
    against: str
    limit: int = Field(50, ge=0, le=1_000_000)
    """How many regressions and improvements to list."""


class SummarizeRuns(Record):
    runs: list[str] = Field(min_length=1)


class RouteRequest(Record):
    suite: str
    limit: int = Field(20, ge=1, le=200)
    """How many of its latest runs to read."""


class WriteReport(Record):
    runs: list[str] = Field(default_factory=list)
    """By default, those of the last command."""
    format: ReportFormat = "html"
    gates: list[GateVerdict] = Field(default_factory=list)
    """Verdicts on these runs, to show with them."""


class ImportReport(Record):
    content: str
    """A report in the format `json`."""


class ImportedRuns(Record):
    runs: list[RunSummary]


@operation("GET runs/{run}/compare", "read")
def compare_runs(caller: Caller, request: CompareRuns) -> Comparison:
    """Compare two runs, test by test: the first minus the second."""
    workspace = caller.workspace
    a, b = (find_run(workspace, reference) for reference in (request.run, request.against))
    return comparison_of(workspace, a, b, request.limit)


@operation("GET summaries", "read")
def summarize_runs(caller: Caller, request: SummarizeRuns) -> Outcome:
    """Read several runs side by side, with the comparisons between them."""
    return outcome_of(caller.workspace, find_runs(caller.workspace, request.runs))


@operation("GET suites/{suite}/route-performance", "read")
def route_performance(caller: Caller, request: RouteRequest) -> RoutePerformance:
    """Group a suite's scores by index group, index and release, and say which regressed."""
    return routes.route_performance(caller.workspace, request.suite, request.limit)


@operation("POST reports", "read")
def write_report(caller: Caller, request: WriteReport) -> Document:
    """Report on one run, or on several side by side."""
    workspace = caller.workspace
    runs = find_runs(workspace, request.runs) or latest_launch(workspace)
    outcome = concealed(caller, outcome_of(workspace, runs))
    evidence = [_as_shown(caller, evidence_of(workspace, stored)) for stored in runs]
    report = Report(evidence, outcome.runs, outcome.comparisons, request.gates)
    chunks = render_json(report) if request.format == "json" else render(report, request.format)
    return Document(chunks, _MEDIA_TYPES[request.format])


@operation("POST runs/import", "write")
def import_report(caller: Caller, request: ImportReport) -> ImportedRuns:
    """Take in the runs of a JSON report, to serve as baselines. They keep their ids."""
    runs = import_report_content(caller.workspace, request.content)
    return ImportedRuns(runs=[summary_of(caller.workspace, stored) for stored in runs])


def _as_shown(caller: Caller, evidence: Evidence) -> Evidence:
    def rows() -> Iterator[Row]:
        for row in evidence.rows():
            yield row._replace(result=concealed(caller, row.result))

    return Evidence(concealed(caller, evidence.run), rows) if caller.is_remote else evidence
