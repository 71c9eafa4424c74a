"""`calibrant worker`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from calibrant.interfaces.cli.invocation import JsonOption, until_stopped


@until_stopped()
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
    with open_database() as database, Worker(database, folder, concurrency) as started:
        if json:
            print_json({"id": started.id})
        while True:
            time.sleep(1)
