"""The `calibrant` program: the process that its commands run in."""

import gc
import json
import signal
import sys
from typing import Annotated

import typer

from calibrant.interfaces.cli.invocation import ExitCode, new_app
from calibrant.interfaces.cli.root import Commands
from calibrant.interfaces.cli.signals import interrupt_unwrapped, take_over_signals
from calibrant.interfaces.cli.streams import prepare_streams
from calibrant.interfaces.cli.unforeseen import shorten_tracebacks

app = new_app("Evaluate LLM and RAG applications, with scores you can defend.")


def _show_version(is_asked_for: bool) -> None:
    if is_asked_for:
        from importlib.metadata import version

        print(f"calibrant {version('calibrant')}")
        raise typer.Exit


@app.callback(cls=Commands)
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    take_over_signals()
    # Imports and runs make many objects and few cycles; collecting less often saves a tenth.
    gc.set_threshold(50_000, 20, 20)
    try:
        prepare_streams(for_json="--json" in sys.argv)
        shorten_tracebacks()
        with interrupt_unwrapped():
            app(prog_name="calibrant")
    except KeyboardInterrupt:
        sys.exit(ExitCode.STOPPED_EARLY)
    except SystemExit as ending:
        if "--json" in sys.argv and ending.code == ExitCode.BAD_INPUT:
            _report_usage_error(ending)
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would print a traceback from here on.
        sys.stdout.flush()
        gc.freeze()  # Spares the collection at exit.


def _report_usage_error(ending: SystemExit) -> None:
    """The parser has told standard error. Under --json a document is due as well."""
    if describe := getattr(ending.__context__, "format_message", None):
        print(json.dumps({"error": {"code": "usage", "message": describe(), "field": None}}))
