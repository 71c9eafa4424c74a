"""Commands that ask systems and judges."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer
from typer import Option

from calibrant.errors import StorageError
from calibrant.interfaces.cli.invocation import Common, ExitCode
from calibrant.interfaces.cli.options import (
    BackgroundOption,
    BatchOption,
    Calls,
    ColumnsOption,
    ConcurrencyOption,
    Gates,
    Grading,
    LimitOption,
    PushOption,
    RepeatsOption,
    ReportsOption,
    ResumeOption,
    RpmOption,
    RunArgument,
    RunsArgument,
    Selection,
    Stopping,
    SuiteArgument,
    TableArgument,
    column_map,
    given,
)
from calibrant.interfaces.cli.references import (
    run_reference,
    run_references,
    stored_suite,
    suite_path,
)

if TYPE_CHECKING:
    from calibrant.features.reports.outcome import Outcome
    from calibrant.features.workspaces.caller import Caller
    from calibrant.interfaces.cli.progress import TerminalListener

_HOW_TO_READ = (
    "`calibrant results` shows every answer, `calibrant report` writes a page to pass on, and "
    "`calibrant view` opens both in a browser."
)
_DONE = ("completed", "decided")


def run(
    *,
    suite: SuiteArgument,
    selection: Selection,
    grading: Grading,
    column: ColumnsOption = None,
    calls: Calls,
    stopping: Stopping,
    resume: ResumeOption = False,
    background: BackgroundOption = False,
    gates: Gates,
    report: ReportsOption = None,
    push_metrics: PushOption = None,
    common: Common,
) -> None:
    """Run a suite: ask each system, and grade its answers."""
    from calibrant.operations.evaluating import multi_release_run, run_suite_file

    def work(caller: "Caller") -> "Outcome":
        fields = selection.fields() | grading.fields() | calls.fields() | gates.fields(caller)
        fields |= stopping.fields() | ({"background": True} if background else {})
        if path := suite_path(suite):
            columns = column_map(column)
            return run_suite_file(caller, path=path, columns=columns, resume=resume, **fields)
        return multi_release_run(caller, suite=suite, resume=resume, **fields)

    if background:
        from calibrant.interfaces.cli.working import queue_runs

        queue_runs(work, common, awaits_results=bool(report or push_metrics or gates != Gates()))
    else:
        carry_out(work, report, common, push_metrics)


def grade(
    *,
    file: TableArgument,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Make a run for each value, paired by question."),
    ] = None,
    grading: Grading,
    column: ColumnsOption = None,
    limit: LimitOption = None,
    repeats: RepeatsOption = 1,
    calls: Calls,
    stopping: Stopping,
    resume: ResumeOption = False,
    gates: Gates,
    report: ReportsOption = None,
    push_metrics: PushOption = None,
    common: Common,
) -> None:
    """Grade a table that already holds answers."""
    from calibrant.operations.evaluating import grade_file

    def work(caller: "Caller") -> "Outcome":
        fields = grading.fields() | calls.fields() | gates.fields(caller)
        fields |= given(by=by, limit=limit, repeats=repeats, resume=resume) | stopping.fields()
        return grade_file(caller, path=file, columns=column_map(column), **fields)

    carry_out(work, report, common, push_metrics)


def estimate(
    *,
    suite: SuiteArgument,
    selection: Selection,
    grading: Grading,
    column: ColumnsOption = None,
    concurrency: ConcurrencyOption = None,
    rpm: RpmOption = None,
    batch: BatchOption = None,
    background: Annotated[bool, Option("--background", help="As for a queued run.")] = False,
    common: Common,
) -> None:
    """Say what a run would cost and take, without making a call."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations.evaluating import estimate_run, estimate_run_file

    fields = selection.fields() | grading.fields() | given(concurrency=concurrency, rpm=rpm)
    fields |= given(batch=batch, background=background)
    with common.caller(runs_users_code=True) as caller:
        if path := suite_path(suite):
            figures = estimate_run_file(caller, path=path, columns=column_map(column), **fields)
        else:
            figures = estimate_run(caller, suite=suite, **fields)
    if common.json:
        print_json(figures)
    else:
        from calibrant.interfaces.cli.show_records import show_estimate

        show_estimate(figures)


def gate(
    *, runs: RunsArgument, gates: Gates, calls: Calls, report: ReportsOption = None, common: Common
) -> None:
    """Hold finished runs to a floor or a baseline."""
    from calibrant.operations.evaluating import gate_runs

    def work(caller: "Caller") -> "Outcome":
        found = run_references(caller, runs)
        return gate_runs(caller, runs=found, **gates.fields(caller), **calls.fields())

    carry_out(work, report, common)


def retry(
    *, runs: RunsArgument, calls: Calls, report: ReportsOption = None, common: Common
) -> None:
    """Finish runs, and try their failures again."""
    from calibrant.operations.evaluating import retry_runs

    def work(caller: "Caller") -> "Outcome":
        return retry_runs(caller, runs=run_references(caller, runs), **calls.fields())

    carry_out(work, report, common)


def rescore(
    *,
    run: RunArgument,
    grading: Grading,
    replace: Annotated[
        bool, Option("--replace", help="Use the given scorers alone, not beside the run's own.")
    ] = False,
    suite: Annotated[
        str | None, Option("--suite", metavar="SUITE", help="Grade as this suite does now.")
    ] = None,
    like: Annotated[
        str | None, Option(metavar="RUN", help="Grade as this other run was graded.")
    ] = None,
    calls: Calls,
    report: ReportsOption = None,
    common: Common,
) -> None:
    """Grade a run's stored answers anew, without asking its system."""
    from calibrant.operations.evaluating import rescore_run

    def work(caller: "Caller") -> "Outcome":
        stored = suite and stored_suite(caller, suite)
        fields = (
            grading.fields()
            | calls.fields()
            | given(suite=stored, like=like and run_reference(caller, like))
        )
        return rescore_run(caller, run=run_reference(caller, run), replace=replace, **fields)

    carry_out(work, report, common)


def carry_out(
    work: Callable[["Caller"], "Outcome"],
    reports: list[Path] | None,
    common: Common,
    push_to: str | None = None,
    *,
    next_step: str = _HOW_TO_READ,
) -> None:
    from calibrant.interfaces.cli.output import (
        check_report_path,
        print_json,
        report_format_of,
        tell,
        write_document,
    )
    from calibrant.operations.reports import write_report

    formats = {path: report_format_of(path) for path in reports or []}
    for path in formats:
        check_report_path(path)
    gateway = None
    if push_to:
        from calibrant.interfaces.cli.pushing import Pushgateway

        gateway = Pushgateway(push_to)
    with common.caller(runs_users_code=True) as caller:
        with cast("TerminalListener", caller.listener).getting_ready():
            outcome = work(caller)
        if gateway:
            gateway.push(caller, outcome.runs)
        run_ids = [run.id for run in outcome.runs]
        for path, chosen in formats.items():
            document = write_report(caller, runs=run_ids, format=chosen, gates=outcome.gates)
            try:
                write_document(document.chunks, path)
            except StorageError:
                tell(f"The work is stored: `calibrant report --out {path}` needs no new run.")
                raise
    if common.json:
        print_json(outcome)
        _tell_why_not(outcome)
    else:
        from calibrant.interfaces.cli.layout import show_hint
        from calibrant.interfaces.cli.show_findings import show_runs

        show_runs(outcome.runs, outcome.comparisons, outcome.gates)
        if not formats:
            show_hint(next_step)
    for path in formats:
        tell(f"Wrote {path}")
    raise typer.Exit(_exit_code(outcome))


def _tell_why_not(outcome: "Outcome") -> None:
    """A log that keeps only standard error should still show why the command failed."""
    from calibrant.interfaces.cli.output import tell

    for run in outcome.runs:
        if run.status not in _DONE:
            tell(f"Run {run.id} ({run.system}): {run.status}. {run.stop_reason or ''}".rstrip())
            tell(f"Go on with --resume, or with `calibrant retry {run.id}`.")
        elif not run.scored_count:
            cause = run.causes[0].message if run.causes else ""
            tell(f"Run {run.id} ({run.system}): nothing could be scored. {cause}".rstrip())
    for verdict in outcome.gates:
        for reason in verdict.reasons:
            tell(f"Gate failed for {verdict.system}: {reason}")


def _exit_code(outcome: "Outcome") -> ExitCode:
    if any(not verdict.passed for verdict in outcome.gates):
        return ExitCode.GATE_FAILED
    if any(run.status not in _DONE or not run.scored_count for run in outcome.runs):
        return ExitCode.STOPPED_EARLY
    return ExitCode.DONE
