"""Commands for starting and looking after a project."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from calibrant.interfaces.cli.invocation import Common, JsonOption


def init(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="Where to write it. By default, here.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Write a starter suite that runs with no key."""
    from calibrant.features.suites.starter import write_starter
    from calibrant.interfaces.cli.output import print_json, say

    written = write_starter(folder or Path())
    if json:
        print_json({"files": list(map(str, written))})
    else:
        say(f"Wrote {', '.join(map(str, written))}.\nNext: calibrant run {written[0]}")


def scorers(common: Common) -> None:
    """List the scorers that a suite can name."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.records import show_scorers
    from calibrant.operations.workspaces import list_scorers

    with common.caller() as caller:
        listed = list_scorers(caller)
    print_json(listed) if common.json else show_scorers(listed.scorers)


def schema(json: JsonOption = False) -> None:
    """Print the JSON Schema of suite files, for editors."""
    from calibrant.files.suite_schema import suite_json_schema
    from calibrant.interfaces.cli.output import print_json

    print_json(suite_json_schema())


def clear_cache(common: Common) -> None:
    """Forget cached verdicts, answers and embeddings."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations import workspaces

    with common.caller() as caller:
        cleared = workspaces.clear_cache(caller)
    print_json(cleared) if common.json else say(f"Cleared {cleared.cleared_count:,} entries.")
