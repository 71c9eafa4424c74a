"""The JSON report: whole runs, in a form that another store can take in as a baseline."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from calibrant.domain.case import Case
from calibrant.domain.record import Record, new_id
from calibrant.domain.run import UNDER_WAY, Plan, Run
from calibrant.errors import InputError
from calibrant.features.reports.report import Report
from calibrant.features.runs.result_view import ResultView
from calibrant.features.workspaces.admission import check_plain
from calibrant.files.validation import explain
from calibrant.store.names import check_name
from calibrant.store.runs import NewRun, StoredRun
from calibrant.store.spool import Spool
from calibrant.store.workspaces import Workspace

FORMAT = "calibrant-report/1"
MAX_BYTES = 1 << 30

_Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9999, 1, 1, tzinfo=UTC))
]


class _ReportedRun(Run):
    model_config = ConfigDict(extra="ignore")

    suite_version: int | None = Field(None, ge=0, le=1_000_000_000)
    repeats: int = Field(1, ge=1)
    created_at: _Moment
    finished_at: _Moment | None = None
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
    return _store(workspace, _parse(_read(path), str(path)), str(path))


def import_report_content(workspace: Workspace, content: str) -> list[StoredRun]:
    """The same, for a report that came over the network."""
    reported = _parse(content, "content")
    for run in reported:
        check_plain({"content": run.model_dump(exclude={"results"})})
        check_name(run.id, "run")
    return _store(workspace, reported, "content")


def _store(workspace: Workspace, reported: list[_ReportedRun], source: str) -> list[StoredRun]:
    by_id = {run.id: run for run in reported}
    new_runs = [_new_run(run, source) for run in by_id.values() if not workspace.runs.get(run.id)]
    workspace.runs.create(new_runs, new_id("launch"))
    return [stored for run in reported if (stored := workspace.runs.get(run.id))]


def _left_open(value: Any) -> str:
    return to_json(value).decode()[:-1]


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of 1 GiB for a report. Report fewer runs.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def _parse(content: str | bytes, source: str) -> list[_ReportedRun]:
    try:
        return _ReportFile.model_validate_json(content).runs
    except ValidationError as error:
        if any(problem["loc"] in ((), ("format",)) for problem in error.errors()):
            raise InputError(
                f"{source} is not a whole JSON report of Calibrant's. Write one with "
                "`--report FILE.json`, or with `calibrant report RUN --out FILE.json`.",
                field="content",
            ) from None
        raise explain(error, source) from None


def _new_run(reported: _ReportedRun, source: str) -> NewRun:
    repeats, results = reported.repeats, reported.results
    is_whole = len(results) == reported.test_count * repeats > 0
    if not is_whole or any(view.repeat != at % repeats for at, view in enumerate(results)):
        raise InputError(
            f"{source}: run {reported.id} does not hold one result for each of its tests and "
            "repeats. Write the report again."
        )
    try:
        tests = Spool(Case, (view.to_case() for view in results[::repeats]))
        placed = [(at // repeats, view.to_result()) for at, view in enumerate(results)]
    except ValidationError as error:
        raise explain(error, source) from None
    fields = {name: getattr(reported, name) for name in Run.model_fields}
    if reported.status in UNDER_WAY:  # No worker here can finish it.
        fields["status"] = "interrupted"
    # The suite and the means to reach the system stayed behind in the other store.
    return NewRun(
        Run(**fields | {"suite_id": None}), Plan(scorers=[]), tests, placed, is_incidental=True
    )
