"""The `calibrant` program: its commands, and the process that they run in."""

import gc
import io
import json
import os
import signal
import sys
from typing import Annotated

import typer

from calibrant.interfaces.cli import (
    arena,
    autofix,
    collections,
    evaluating,
    external,
    feedback,
    finetune,
    generating,
    improving,
    mcp,
    quick_start,
    ratings,
    reading,
    releases,
    score_table,
    serving,
    setting_up,
    suggesting,
    suites,
    tasks,
    trust,
    tuning,
    viewing,
    webhooks,
    working,
)
from calibrant.interfaces.cli.invocation import ExitCode, add_commands, new_app

app = new_app("Evaluate LLM and RAG applications, with scores you can defend.")
add_commands(app, setting_up.init, generating.generate)
add_commands(app, evaluating.run, evaluating.grade, evaluating.estimate)
add_commands(app, reading.compare, reading.results, reading.report, suggesting.suggest)
add_commands(app, evaluating.gate, evaluating.retry, evaluating.rescore, reading.cancel)
add_commands(app, score_table.calibrate, improving.improve_judge)
add_commands(app, releases.ask, releases.index, releases.route_performance)
add_commands(app, quick_start.quick_start, autofix.autofix, tuning.autorag, tuning.audit)
add_commands(app, external.external_use, external.external_target_add, external.external_targets)
add_commands(app, external.external_target_remove, external.external_run)
add_commands(app, external.external_run_live, external.external_runs, external.external_run_get)
add_commands(app, external.external_run_compare, external.estimate_run)
add_commands(app, finetune.export_sft, finetune.export_pairs)
add_commands(app, finetune.train_from_qa, finetune.post_finetune_qa)
add_commands(app, setting_up.scorers, setting_up.schema, setting_up.clear_cache)
add_commands(app, working.worker, serving.serve, viewing.view, mcp.mcp)
add_commands(app, trust.verify)
app.add_typer(reading.runs_app, name="runs")
app.add_typer(ratings.app, name="ratings")
app.add_typer(feedback.app, name="feedback")
app.add_typer(tasks.app, name="tasks")
app.add_typer(autofix.app, name="loops")
app.add_typer(tuning.app, name="searches")
app.add_typer(finetune.app, name="finetunes")
app.add_typer(releases.app, name="releases")
app.add_typer(trust.app, name="trust")
app.add_typer(suites.app, name="suites")
app.add_typer(arena.app, name="arena")
app.add_typer(collections.app, name="collections")
app.add_typer(webhooks.app, name="webhooks")
app.add_typer(serving.keys_app, name="keys")
app.add_typer(viewing.invitations_app, name="invitations")
app.add_typer(serving.members_app, name="members")


def _show_version(is_asked_for: bool) -> None:
    if is_asked_for:
        from importlib.metadata import version

        print(f"calibrant {version('calibrant')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    if "--json" in sys.argv:
        _keep_stdout_to_ourselves()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A CI job is ended with SIGTERM, which deserves the same orderly stop as Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    # Imports and runs make many objects and few cycles; collecting less often saves a tenth.
    gc.set_threshold(50_000, 20, 20)
    try:
        app(prog_name="calibrant")
    except SystemExit as ending:
        if "--json" in sys.argv and ending.code == ExitCode.BAD_INPUT:
            _report_usage_error(ending)
        raise
    finally:
        gc.freeze()  # Spares the collection at exit.


def _report_usage_error(ending: SystemExit) -> None:
    """The parser has told standard error. Under --json a document is due as well."""
    if describe := getattr(ending.__context__, "format_message", None):
        print(json.dumps({"error": {"code": "usage", "message": describe(), "field": None}}))


def _keep_stdout_to_ourselves() -> None:
    """What users' C libraries and child processes print then goes to standard error."""
    ours = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = os.fdopen(ours, "w", encoding="utf-8")
