"""Commands that list, show, cancel and delete runs."""

from typing import Annotated

from typer import Argument

from calibrant.interfaces.cli.invocation import Common, add_commands, new_app
from calibrant.interfaces.cli.options import (
    AtMostOption,
    OnlySuiteOption,
    OnlySystemOption,
    RunArgument,
    StoredRunArgument,
)
from calibrant.interfaces.cli.references import run_reference, suite_name


def cancel(
    *,
    runs: Annotated[
        list[str] | None,
        Argument(metavar="[RUN]...", help="By default, those of the latest command still running."),
    ] = None,
    common: Common,
) -> None:
    """Stop a run, from any terminal. It can be resumed."""
    from calibrant.domain.run import UNDER_WAY
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.runs import cancel_runs

    with common.caller() as caller:
        cancelled = cancel_runs(caller, runs=runs or [])
    if common.json:
        print_json(cancelled)
        return
    for run in cancelled.runs:
        state = "still stopping" if run.status in UNDER_WAY else run.status
        done = run.result_count - run.pending_count
        say(f"Run {run.id} ({run.system}) is {state}, with {done:,} of {run.result_count:,} done.")


def list_(
    *,
    suite: OnlySuiteOption = None,
    system: OnlySystemOption = None,
    limit: AtMostOption = 20,
    common: Common,
) -> None:
    """List runs, newest first."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.records import show_run_list
    from calibrant.operations.runs import list_runs

    with common.caller() as caller:
        listed = list_runs(caller, suite=suite and suite_name(suite), system=system, limit=limit)
    print_json(listed) if common.json else show_run_list(listed.runs)


def show(*, run: RunArgument = "last", common: Common) -> None:
    """Show a run's summary."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.findings import show_runs
    from calibrant.operations.runs import get_run

    with common.caller() as caller:
        summary = get_run(caller, run=run_reference(caller, run))
    print_json(summary) if common.json else show_runs([summary], [], [])


def delete(run: StoredRunArgument, common: Common) -> None:
    """Delete a run and its results."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.runs import delete_run

    with common.caller() as caller:
        deleted = delete_run(caller, run=run)
    print_json(deleted) if common.json else say(f"Deleted run {deleted.id} ({deleted.system}).")


app = new_app("List runs, newest first; or show or delete one.")
add_commands(app, list_, show, delete)
