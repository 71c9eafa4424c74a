"""Commands that export training data, train on it, and gate the result."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from calibrant.errors import InputError
from calibrant.interfaces.cli.invocation import Common, ExitCode, add_commands, as_command, new_app
from calibrant.interfaces.cli.options import (
    BackgroundOption,
    ConcurrencyOption,
    RunArgument,
    SuiteArgument,
    given,
    run_reference,
    suite_path,
)
from calibrant.interfaces.cli.tasks import exit_unless_done, follow

if TYPE_CHECKING:
    from calibrant.domain.finetune import TrainingSet
    from calibrant.features.workspaces.caller import Caller

OutOption = Annotated[Path, Option(metavar="FILE", help="The JSON Lines file to write.")]
FinetuneArgument = Annotated[str, Argument(metavar="FINETUNE", help="Its id, or `last`.")]
LatestOption = Annotated[int, Option(min=1, max=1000, metavar="N", help="The latest N.")]

_NOTHING = "none"


@dataclass(frozen=True)
class Export:
    min_score: Annotated[
        float | None, Option(min=0, max=1, metavar="X", help="The lowest score kept (default 0.7).")
    ] = None
    hold_out: Annotated[
        float | None,
        Option(min=0, max=1, metavar="SHARE", help="Of tests, kept for the gate (default 0.2)."),
    ] = None
    include_contexts: Annotated[
        bool, Option("--contexts", help="Put the retrieved contexts in each prompt.")
    ] = False
    prompt: Annotated[
        str | None, Option(metavar="TEXT", help="The system message, in place of the run's.")
    ] = None
    seed: Annotated[int | None, Option(min=0, metavar="N", help="For another split.")] = None


@dataclass(frozen=True)
class Lora:
    epochs: Annotated[float | None, Option(metavar="N", help="Default 3.")] = None
    learning_rate: Annotated[float | None, Option(metavar="X", help="Default 0.0002.")] = None
    batch_size: Annotated[int | None, Option(metavar="N", help="Default 4.")] = None
    rank: Annotated[int | None, Option(metavar="N", help="LoRA's rank (default 16).")] = None
    max_length: Annotated[
        int | None, Option(metavar="TOKENS", help="Leave out longer examples (default 4096).")
    ] = None


@dataclass(frozen=True)
class Terms:
    fail_under: Annotated[
        float | None,
        Option(min=0, max=1, metavar="X", help="The floor (default: the suite's threshold)."),
    ] = None
    baseline: Annotated[
        str | None, Option(metavar="RUN", help="By default, the run that it was trained on.")
    ] = None
    margin: Annotated[
        float | None,
        Option(min=0, max=1, metavar="M", help="A loss over M must be ruled out (default 0.1)."),
    ] = None
    system: Annotated[
        str | None, Option(metavar="NAME", help="The system whose model the candidate replaces.")
    ] = None
    launcher: Annotated[
        str | None, Option(metavar="NAME", help="How to start it: a launcher in calibrant.toml.")
    ] = None
    activate: Annotated[bool, Option("--activate", help="On a pass, activate its release.")] = False
    graduate_to: Annotated[
        str | None, Option(metavar="PRESET", help="On a pass, graduate it to this arena preset.")
    ] = None
    allow_uncalibrated: Annotated[
        bool, Option("--allow-uncalibrated", help="Graduate though the judge is not calibrated.")
    ] = False
    served_as: Annotated[
        str | None, Option(metavar="MODEL", help="The alias that will serve a launched candidate.")
    ] = None
    concurrency: ConcurrencyOption = None
    max_cost_usd: Annotated[
        float | None,
        Option("--max-cost", min=0, metavar="USD", help="Never spend more than this on models."),
    ] = None
    background: BackgroundOption = False

    def fields(self, caller: "Caller") -> dict[str, Any]:
        baseline = self.baseline and run_reference(caller, self.baseline)
        return given(**asdict(self) | {"baseline": baseline})


def export_sft(run: RunArgument, out: OutOption, export: Export, common: Common) -> None:
    """Write a run's best answers as chat examples to train on."""
    from calibrant.operations.finetune import export_run_to_sft

    _check_out(out)
    with common.caller() as caller:
        fields = given(run=run_reference(caller, run), **asdict(export))
        _deliver(caller, export_run_to_sft(caller, **fields), out, common)


def export_pairs(
    *,
    out: OutOption,
    preset: Annotated[str | None, Option(metavar="NAME", help="Only this preset's.")] = None,
    common: Common,
) -> None:
    """Write the arena's picks as preference pairs to train on."""
    from calibrant.operations.finetune import export_preference_pairs

    _check_out(out)
    with common.caller() as caller:
        _deliver(caller, export_preference_pairs(caller, **given(preset=preset)), out, common)


def _provenance_of(out: Path) -> Path:
    return out.with_name(f"{out.stem}.provenance.jsonl")


def _check_out(out: Path) -> None:
    """Tests and answers are JSON Lines too, and a slip must not destroy them."""
    from calibrant.interfaces.cli.output import check_writable

    check_writable(out)
    check_writable(_provenance_of(out))
    if out.is_file():
        with out.open("rb") as file:
            start = file.read(20)
        if start and not start.startswith((b'{"messages": [', b'{"prompt": [')):
            raise InputError(
                f"{out} is already there, and is no export. Choose another name, or delete it."
            )


def _deliver(caller: "Caller", record: "TrainingSet", out: Path, common: Common) -> None:
    from calibrant.interfaces.cli.output import print_json, say, write_document
    from calibrant.interfaces.cli.show_finetune import show_training_set
    from calibrant.operations.finetune import get_training_set_file

    provenance = _provenance_of(out)
    for part, path in (("examples", out), ("provenance", provenance)):
        write_document(
            get_training_set_file(caller, training_set=record.id, part=part).chunks, path
        )
    if common.json:
        print_json(record.model_dump() | {"path": str(out), "provenancePath": str(provenance)})
    else:
        show_training_set(record)
        say(f"Wrote {out} and {provenance}")


def train_from_qa(
    *,
    run: RunArgument,
    base_model: Annotated[
        str | None, Option(metavar="MODEL", help="An alias, a folder, or a name on the hub.")
    ] = None,
    backend: Annotated[
        str | None, Option(metavar="NAME", help="Where to train: a back end in calibrant.toml.")
    ] = None,
    export: Export,
    lora: Lora,
    no_gate: Annotated[bool, Option("--no-gate", help="Only train.")] = False,
    suite: Annotated[
        str | None, Option("--suite", metavar="SUITE", help="Gate on this, not the run's own.")
    ] = None,
    terms: Terms,
    common: Common,
) -> None:
    """Train a LoRA adapter on a run's best answers, and gate it. Exits 1 if it is blocked."""
    from calibrant.operations import finetune

    with common.caller(runs_users_code=True) as caller:
        fields = given(
            run=run_reference(caller, run),
            base_model=base_model,
            backend=backend,
            gate=not no_gate,
            suite=suite and _stored_suite(caller, suite),
            **asdict(export),
            **asdict(lora),
        )
        task = finetune.train_from_qa(caller, **fields, **terms.fields(caller))
        if not terms.background:
            follow(caller, task.id)
    conclude(task.id, common)


def post_finetune_qa(
    *,
    suite: SuiteArgument,
    finetune: Annotated[
        str | None, Option(metavar="ID", help="Launch this fine-tune; or `last`.")
    ] = None,
    weights: Annotated[
        str | None,
        Option(metavar="MODEL", help="Launch this: an alias, a folder, or a name on the hub."),
    ] = None,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Ask a model that is already up.")
    ] = None,
    release: Annotated[str | None, Option(metavar="NAME@N", help="Ask this release.")] = None,
    trained_on: Annotated[
        list[str] | None,
        Option(metavar="DATA", help="A training file, a training set's id, or `none`. Repeatable."),
    ] = None,
    terms: Terms,
    common: Common,
) -> None:
    """Gate a tuned model on tests that it was not trained on. Exits 1 if it is blocked."""
    from calibrant.operations import finetune as operations

    fields = given(finetune=finetune, weights=weights, model=model, release=release)
    fields |= _training_data(trained_on) if trained_on else {}
    with common.caller(runs_users_code=True) as caller:
        fields |= terms.fields(caller) | {"suite": _stored_suite(caller, suite)}
        task = operations.post_finetune_qa(caller, **fields)
        if not terms.background:
            follow(caller, task.id)
    conclude(task.id, common)


def _training_data(references: list[str]) -> dict[str, list[str]]:
    """A file is read here, and only digests of its questions are passed on."""
    from calibrant.features.finetune.examples import digests_in_file

    files = [each for each in references if Path(each).suffix]
    return {
        "trained_on": [each for each in references if each not in (*files, _NOTHING)],
        "trained_digests": sorted({d for file in files for d in digests_in_file(Path(file))}),
    }


def _stored_suite(caller: "Caller", reference: str) -> str:
    from calibrant.operations.suites import import_suite_file

    if (path := suite_path(reference)) is None:
        return reference
    suite = import_suite_file(caller, path=path, replace=True)
    return f"{suite.id}@{suite.version}"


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
    from calibrant.interfaces.cli.show_finetune import show_finetune, show_gate
    from calibrant.operations.finetune import get_finetune, get_finetune_gate

    with common.caller() as caller:
        if reference.startswith("gate_"):
            gate = get_finetune_gate(caller, gate=reference)
            print_json(gate) if common.json else show_gate(gate)
            return gate
        finetune = get_finetune(caller, finetune=reference)
    print_json(finetune) if common.json else show_finetune(finetune)
    return finetune


def list_finetunes(*, context: typer.Context, limit: LatestOption = 20, common: Common) -> None:
    if context.invoked_subcommand:
        return
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show_finetune import show_finetunes
    from calibrant.operations import finetune

    with common.caller() as caller:
        listed = finetune.list_finetunes(caller, limit=limit)
    print_json(listed) if common.json else show_finetunes(listed.finetunes)


def show(
    finetune: Annotated[str, Argument(metavar="ID", help="Of a fine-tune or a gate, or `last`.")],
    common: Common,
) -> None:
    """Show a fine-tune, or a gate's verdict."""
    _show(finetune, common)


def gates(*, limit: LatestOption = 20, common: Common) -> None:
    """List the gates that were run apart from a fine-tune."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show_finetune import show_gates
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
        say(f"{table}: {', '.join(names) or _NOTHING}")


def sets(*, limit: LatestOption = 20, common: Common) -> None:
    """List training sets: what each export held."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show_finetune import show_training_sets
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


def serve(
    *,
    finetune: FinetuneArgument,
    port: Annotated[int, Option(min=1, max=65_535, metavar="N", help="On loopback.")] = 8081,
    common: Common,
) -> None:
    """Serve a fine-tune on this machine, as the gate does, until Ctrl-C."""
    import time
    from contextlib import suppress
    from tempfile import TemporaryDirectory

    from calibrant.errors import RunStoppedError
    from calibrant.features.finetune.children import kept_running, require_extra, work_folder
    from calibrant.features.finetune.configured import Weights
    from calibrant.features.finetune.launching import SERVED_NAME, builtin_command
    from calibrant.interfaces.cli.output import tell
    from calibrant.operations.finetune import fetch_adapter, get_finetune

    require_extra("train", "Serving a model")
    with TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        with common.caller() as caller:
            task_id = get_finetune(caller, finetune=finetune).id
            base = fetch_adapter(caller, finetune=task_id, path=folder).base_model
        log = work_folder(task_id) / f"serving-{port}.log"
        tell(f"Loading the model, to serve it at http://127.0.0.1:{port}/v1. Its log is {log}")
        command = builtin_command(Weights(base=base, adapter=folder), port, SERVED_NAME)
        with kept_running(command, log, folder=Path.cwd()) as child:
            while not child.has_ended:
                time.sleep(0.1)
            raise RunStoppedError(f"The server {child.how_it_ended()}. {child.last_words()}")


app = new_app("List, show, fetch and serve fine-tunes.", needs_command=False)
app.callback()(as_command(list_finetunes))
add_commands(app, show, gates, choices, sets, delete_set, fetch, serve)
