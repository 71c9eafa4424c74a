"""The JSON report: whole runs, in a form that another store can take in as a baseline."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, ValidationError
from pydantic_core import to_json

from calibrant.domain.case import Case
from calibrant.domain.record import Record, new_id
from calibrant.domain.run import Plan, Run
from calibrant.errors import InputError
from calibrant.features.reports.report import Report
from calibrant.features.runs.result_view import ResultView
from calibrant.files.validation import explain
from calibrant.store.runs import NewRun, StoredRun
from calibrant.store.spool import Spool
from calibrant.store.workspaces import Workspace

FORMAT = "calibrant-report/1"
MAX_BYTES = 1 << 30


class _ReportedRun(Run):
    model_config = ConfigDict(extra="ignore")

    results: list[ResultView]


class _ReportFile(Record):
    model_config = ConfigDict(extra="ignore")

    format: Literal["calibrant-report/1"]
    runs: list[_ReportedRun]


def render_json(report: Report) -> Iterator[str]:
    """One result a line, so that it streams and diffs."""
    findings = {"format": FORMAT, "gates": report.gates, "comparisons": report.comparisons}
    yield _left_open(findings) + ',"runs":['
    for number, (summary, evidence) in enumerate(
        zip(report.summaries, report.evidence, strict=True)
    ):
        yield f'{"," if number else ""}\n{_left_open(summary)},"results":['
        for index, row in enumerate(evidence.rows()):
            yield f"{',' if index else ''}\n{ResultView.of(row).model_dump_json()}"
        yield "\n]}"
    yield "\n]}\n"


def import_report(workspace: Workspace, path: Path) -> list[StoredRun]:
    """Runs keep their ids, so importing a report again changes nothing."""
    reported = _read(path)
    new_runs = [_new_run(run, path) for run in reported if not workspace.runs.get(run.id)]
    workspace.runs.create(new_runs, new_id("launch"))
    return [stored for run in reported if (stored := workspace.runs.get(run.id))]


def _left_open(value: Any) -> str:
    return to_json(value).decode()[:-1]


def _read(path: Path) -> list[_ReportedRun]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of 1 GiB for a report. Report fewer runs.")
        return _ReportFile.model_validate_json(path.read_bytes()).runs
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except ValidationError as error:
        if any(problem["loc"] in ((), ("format",)) for problem in error.errors()):
            raise InputError(
                f"{path} is not a whole JSON report of Calibrant's. Write one with "
                "`--report FILE.json`, or with `calibrant report RUN --out FILE.json`."
            ) from None
        raise explain(error, str(path)) from None


def _new_run(reported: _ReportedRun, path: Path) -> NewRun:
    repeats, results = reported.repeats, reported.results
    is_whole = len(results) == reported.test_count * repeats > 0
    if not is_whole or any(view.repeat != at % repeats for at, view in enumerate(results)):
        raise InputError(
            f"{path}: run {reported.id} does not hold one result for each of its tests and "
            "repeats. Write the report again."
        )
    try:
        tests = Spool(Case, (view.to_case() for view in results[::repeats]))
        placed = [(at // repeats, view.to_result()) for at, view in enumerate(results)]
    except ValidationError as error:
        raise explain(error, str(path)) from None
    fields = {name: getattr(reported, name) for name in Run.model_fields}
    # The suite and the means to reach the system stayed behind in the other store.
    return NewRun(
        Run(**fields | {"suite_id": None}), Plan(scorers=[]), tests, placed, is_incidental=True
    )
