"""The command that asks for suggested fixes."""

from typing import Annotated

from typer import Option

from calibrant.interfaces.cli.invocation import Common
from calibrant.interfaces.cli.options import RunArgument, given
from calibrant.interfaces.cli.references import run_reference


def suggest(
    *,
    run: RunArgument = "last",
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="By default the suite's merger, or the judge."),
    ] = None,
    common: Common,
) -> None:
    """Merge the reasoning on a run's failures into suggested fixes."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.interfaces.cli.show.findings import show_suggestions
    from calibrant.operations.suggestions import suggest_fixes

    with common.caller() as caller:
        found = suggest_fixes(caller, **given(run=run_reference(caller, run), model=model))
    if common.json:
        print_json(found)
    elif found.suggestions:
        show_suggestions(found.run_id, found.suggestions)
    else:
        say(f"No test of {found.run_id} failed, so there is nothing to suggest.")
