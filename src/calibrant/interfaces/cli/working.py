"""`calibrant worker`, and queueing runs for it."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from calibrant.errors import InputError
from calibrant.interfaces.cli.invocation import Common, JsonOption

if TYPE_CHECKING:
    from calibrant.features.reports.outcome import Outcome
    from calibrant.features.workspaces.caller import Caller


def worker(
    *,
    concurrency: Annotated[
        int, Option(min=1, max=1000, metavar="N", help="Tests in flight at once, over all runs.")
    ] = 16,
    json: JsonOption = False,
) -> None:
    """Do queued runs, until Ctrl-C or SIGTERM hands them on."""
    from calibrant.features.workspaces.opening import open_database
    from calibrant.files.project import read_project
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.logs import configure_logging
    from calibrant.jobs.worker import Worker

    folder = Path.cwd()
    read_project(folder)  # A mistake in it is the operator's to hear of, and now.
    configure_logging()
    with (
        open_database() as database,
        suppress(KeyboardInterrupt),
        Worker(database, folder, concurrency) as started,
    ):
        if json:
            print_json({"id": started.id})
        while True:
            time.sleep(1)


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
