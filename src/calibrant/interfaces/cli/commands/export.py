"""Commands that export training data."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from calibrant.errors import InputError
from calibrant.interfaces.cli.invocation import Common
from calibrant.interfaces.cli.options import (
    RunArgument,
    given,
)
from calibrant.interfaces.cli.references import run_reference

if TYPE_CHECKING:
    from calibrant.domain.finetune import TrainingSet
    from calibrant.features.workspaces.caller import Caller

OutOption = Annotated[Path, Option(metavar="FILE", help="The JSON Lines file to write.")]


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
    seed: Annotated[
        int | None, Option(min=0, metavar="N", help="Decides which tests are held out.")
    ] = None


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
    preset: Annotated[
        str | None, Option("--preset", metavar="PRESET", help="Only this preset's.")
    ] = None,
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
    from calibrant.files.writing import write_whole
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.interfaces.cli.show.finetune import show_training_set
    from calibrant.operations.finetune import get_training_set_file

    def chunks_of(part: str) -> Iterator[str]:
        yield from get_training_set_file(caller, training_set=record.id, part=part).chunks

    provenance = _provenance_of(out)
    write_whole({out: chunks_of("examples"), provenance: chunks_of("provenance")})
    if common.json:
        print_json(record.model_dump() | {"path": str(out), "provenancePath": str(provenance)})
    else:
        show_training_set(record)
        say(f"Wrote {out} and {provenance}")
