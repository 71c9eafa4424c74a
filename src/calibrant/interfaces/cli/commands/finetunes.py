"""`calibrant finetunes`: what was trained and gated, and its adapters."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from calibrant.interfaces.cli.following import exit_unless_done
from calibrant.interfaces.cli.invocation import (
    Common,
    ExitCode,
    add_commands,
    new_app,
    until_stopped,
)
from calibrant.interfaces.cli.options import AtMostOption

FinetuneArgument = Annotated[str, Argument(metavar="FINETUNE", help="Its id, or `last`.")]


def conclude(task_id: str, common: Common) -> None:
    """Show a fine-tune or a gate, and exit as its verdict demands."""
    from calibrant.domain.finetune import Finetune

    view = _show(task_id, common)
    exit_unless_done(view)
    report = view.gate if isinstance(view, Finetune) else view
    if report and report.passed is False:
        raise typer.Exit(ExitCode.GATE_FAILED)


def _show(reference: str, common: Common) -> Any:
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.finetune import show_finetune, show_gate
    from calibrant.operations.finetune import get_finetune, get_finetune_gate

    with common.caller() as caller:
        if reference.startswith("gate_"):
            gate = get_finetune_gate(caller, gate=reference)
            print_json(gate) if common.json else show_gate(gate)
            return gate
        finetune = get_finetune(caller, finetune=reference)
    print_json(finetune) if common.json else show_finetune(finetune)
    return finetune


def list_(*, limit: AtMostOption = 20, common: Common) -> None:
    """List fine-tunes, newest first."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.finetune import show_finetunes
    from calibrant.operations import finetune

    with common.caller() as caller:
        listed = finetune.list_finetunes(caller, limit=limit)
    print_json(listed) if common.json else show_finetunes(listed.finetunes)


def show(
    *,
    finetune: Annotated[str, Argument(metavar="FINETUNE", help="Its id, or a gate's.")] = "last",
    common: Common,
) -> None:
    """Show a fine-tune, or a gate's verdict."""
    _show(finetune, common)


def gates(*, limit: AtMostOption = 20, common: Common) -> None:
    """List the gates that were run apart from a fine-tune."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.finetune import show_gates
    from calibrant.operations.finetune import list_finetune_gates

    with common.caller() as caller:
        listed = list_finetune_gates(caller, limit=limit)
    print_json(listed) if common.json else show_gates(listed.gates)


def choices(common: Common) -> None:
    """List the base models, back ends and launchers that can be named."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.finetune import get_finetune_choices

    with common.caller() as caller:
        found = get_finetune_choices(caller)
    if common.json:
        print_json(found)
        return
    for table, names in found:
        say(f"{table}: {', '.join(names) or 'none'}")


def sets(*, limit: AtMostOption = 20, common: Common) -> None:
    """List training sets: what each export held."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.finetune import show_training_sets
    from calibrant.operations.finetune import list_training_sets

    with common.caller() as caller:
        listed = list_training_sets(caller, limit=limit)
    print_json(listed) if common.json else show_training_sets(listed.training_sets)


def delete_set(
    training_set: Annotated[str, Argument(metavar="SET", help="Its id.")], common: Common
) -> None:
    """Delete a training set from the storage."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.finetune import delete_training_set

    with common.caller() as caller:
        deleted = delete_training_set(caller, training_set=training_set)
    print_json(deleted) if common.json else say(f"Deleted {deleted.id}")


def fetch(
    finetune: FinetuneArgument,
    out: Annotated[Path, Option(metavar="FOLDER", help="Where the adapter goes.")],
    common: Common,
) -> None:
    """Copy a fine-tune's adapter to a folder, in PEFT's format."""
    from calibrant.interfaces.cli.output import check_writable, print_json, say
    from calibrant.operations.finetune import fetch_adapter

    check_writable(out / "adapter_config.json")
    with common.caller() as caller:
        adapter = fetch_adapter(caller, finetune=finetune, path=out)
    print_json(adapter) if common.json else say(f"Wrote {out}, for {adapter.base_model}")


@until_stopped()
def serve(
    *,
    finetune: FinetuneArgument,
    port: Annotated[
        int, Option(min=1, max=65_535, metavar="N", help="The port to listen on.")
    ] = 8081,
    common: Common,
) -> None:
    """Serve a fine-tune on this machine, as the gate does, until Ctrl-C."""
    from tempfile import TemporaryDirectory

    from calibrant.features.finetune.children import require_extra
    from calibrant.features.finetune.configured import Weights
    from calibrant.features.finetune.launching import serve_adapter
    from calibrant.interfaces.cli.output import tell
    from calibrant.operations.finetune import fetch_adapter, get_finetune

    require_extra("train", "Serving a model")
    with TemporaryDirectory() as folder:
        with common.caller() as caller:
            task_id = get_finetune(caller, finetune=finetune).id
            base = fetch_adapter(caller, finetune=task_id, path=folder).base_model
        serve_adapter(task_id, Weights(base=base, adapter=folder), port, tell)


app = new_app("List, show, fetch and serve fine-tunes.")
add_commands(app, list_, show, gates, choices, sets, delete_set, fetch, serve)
