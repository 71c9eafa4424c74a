"""Commands that ask systems and judges."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from calibrant.interfaces.cli.invocation import Common
from calibrant.interfaces.cli.options import (
    BackgroundOption,
    BatchOption,
    Calls,
    ColumnsOption,
    ConcurrencyOption,
    Gates,
    Grading,
    JudgeCalls,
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
from calibrant.interfaces.cli.outcomes import carry_out, queue_runs
from calibrant.interfaces.cli.references import (
    run_reference,
    run_references,
    stored_suite,
    suite_fields,
)

if TYPE_CHECKING:
    from calibrant.features.reports.outcome import Outcome
    from calibrant.features.workspaces.caller import Caller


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
        fields |= suite_fields(suite, column_map(column))
        operation = run_suite_file if "path" in fields else multi_release_run
        return operation(caller, resume=resume, **fields)

    if background:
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
    calls: JudgeCalls,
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
        fields |= suite_fields(suite, column_map(column))
        figures = (estimate_run_file if "path" in fields else estimate_run)(caller, **fields)
    if common.json:
        print_json(figures)
    else:
        from calibrant.interfaces.cli.show.records import show_estimate

        show_estimate(figures)


def gate(
    *,
    runs: RunsArgument,
    gates: Gates,
    calls: JudgeCalls,
    report: ReportsOption = None,
    common: Common,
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
    calls: JudgeCalls,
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
