"""What every command that makes runs does with them: reports, display and the exit code."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

import typer

from calibrant.errors import InputError, StorageError
from calibrant.interfaces.cli.invocation import Common, ExitCode

if TYPE_CHECKING:
    from calibrant.features.reports.outcome import Outcome
    from calibrant.features.workspaces.caller import Caller
    from calibrant.interfaces.cli.progress import TerminalListener

_HOW_TO_READ = (
    "`calibrant results` shows every answer, `calibrant report` writes a page to pass on, and "
    "`calibrant view` opens both in a browser."
)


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
        from calibrant.interfaces.cli.show.findings import show_runs

        show_runs(outcome.runs, outcome.comparisons, outcome.gates)
        if not formats:
            show_hint(next_step)
    for path in formats:
        tell(f"Wrote {path}")
    raise typer.Exit(_exit_code(outcome))


def queue_runs(
    work: Callable[["Caller"], "Outcome"], common: Common, *, awaits_results: bool
) -> None:
    from calibrant.interfaces.cli.output import print_json, say

    # Exiting with 0 would look like a gate that passed.
    if awaits_results:
        raise InputError(
            "A run in the background has nothing to gate, report or push yet. When it has ended, "
            "use `calibrant gate RUN` or `calibrant report RUN`.",
            field="background",
        )
    with common.caller(runs_users_code=True) as caller:
        outcome = work(caller)
    if common.json:
        print_json(outcome)
        return
    for run in outcome.runs:
        say(f"Run {run.id} ({run.system}) is {run.status}. See `calibrant runs show {run.id}`.")


def _tell_why_not(outcome: "Outcome") -> None:
    """A log that keeps only standard error should still show why the command failed."""
    from calibrant.domain.run import WHOLE
    from calibrant.interfaces.cli.output import tell

    for run in outcome.runs:
        if run.status not in WHOLE:
            tell(f"Run {run.id} ({run.system}): {run.status}. {run.stop_reason or ''}".rstrip())
            tell(f"Go on with --resume, or with `calibrant retry {run.id}`.")
        elif not run.scored_count:
            cause = run.causes[0].message if run.causes else ""
            tell(f"Run {run.id} ({run.system}): nothing could be scored. {cause}".rstrip())
    for verdict in outcome.gates:
        for reason in verdict.reasons:
            tell(f"Gate failed for {verdict.system}: {reason}")


def _exit_code(outcome: "Outcome") -> ExitCode:
    from calibrant.domain.run import WHOLE

    if any(not verdict.passed for verdict in outcome.gates):
        return ExitCode.GATE_FAILED
    if any(run.status not in WHOLE or not run.scored_count for run in outcome.runs):
        return ExitCode.STOPPED_EARLY
    return ExitCode.DONE
