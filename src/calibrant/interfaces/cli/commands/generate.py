"""The command that writes tests from documents."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from calibrant.errors import ConflictError, RunStoppedError
from calibrant.interfaces.cli.invocation import Common, ExitCode
from calibrant.interfaces.cli.options import (
    ConcurrencyOption,
    DocumentsArgument,
    MaxCostOption,
    NoModelOption,
    WriterOption,
    given,
)

if TYPE_CHECKING:
    from calibrant.features.generation.records import Generation


def generate(
    *,
    documents: DocumentsArgument,
    out: Annotated[
        Path, Option(metavar="FILE", help="Where to write them: .yaml, .json, .jsonl or .csv.")
    ] = Path("tests.yaml"),
    force: Annotated[bool, Option("--force", help="Replace FILE if it exists.")] = False,
    count: Annotated[
        int | None, Option(min=1, max=10_000, metavar="N", help="How many tests (default 50).")
    ] = None,
    model: WriterOption = None,
    no_model: NoModelOption = False,
    unanswerable: Annotated[
        float | None,
        Option(
            min=0, max=1, metavar="SHARE", help="The share that expect a refusal (default 0.1)."
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed writes other tests.")] = 0,
    max_cost: MaxCostOption = None,
    concurrency: ConcurrencyOption = None,
    common: Common,
) -> None:
    """Write tests from documents, with a model or without."""
    from calibrant.features.generation.formats import renderer_for
    from calibrant.interfaces.cli.output import check_writable, print_json, write_document
    from calibrant.operations.generation import generate_tests_folder

    render = renderer_for(out)
    _refuse_to_replace(out, force)
    check_writable(out)
    fields = given(
        count=count,
        model=model,
        unanswerable=unanswerable,
        max_cost_usd=max_cost,
        concurrency=concurrency,
    )
    with common.caller() as caller:
        made = generate_tests_folder(
            caller, documents=documents, extractive=no_model, seed=seed, **fields
        )
    if made.status != "completed" and out.is_file():
        raise RunStoppedError(
            f"{_how_far(made)} {out} is left as it was. To go on, run the command again; no usable "
            "reply is paid for twice."
        )
    if made.tests:
        _refuse_to_replace(out, force)  # It may have appeared while the model was writing.
        write_document(render(made), out)
    if common.json:
        print_json({"path": str(out) if made.tests else None} | made.model_dump(mode="json"))
    else:
        _show(made, documents, out)
    _tell_why_not(made, as_json=common.json)
    is_done = made.tests and made.status == "completed"
    raise Exit(ExitCode.DONE if is_done else ExitCode.STOPPED_EARLY)


def _refuse_to_replace(out: Path, force: bool) -> None:
    if out.is_file() and not force:
        raise ConflictError(
            f"{out} already exists. Name another file with --out, or pass --force to replace it.",
            field="out",
        )


def _show(made: "Generation", documents: Path, out: Path) -> None:
    from calibrant.domain.phrases import counted
    from calibrant.features.generation.formats import describe
    from calibrant.features.generation.records import DROP_WORDING
    from calibrant.features.reports.formats import wording
    from calibrant.interfaces.cli.output import say

    if made.tests:
        refusals = f" ({made.unanswerable_count:,} unanswerable)" if made.unanswerable_count else ""
        say(
            f"Wrote {counted(made.test_count, 'test')}{refusals} to {out}, from "
            f"{made.covered_document_count:,} of {counted(made.document_count, 'document')}."
        )
    if made.model:
        say(f"Model: {made.model}. Cost: {wording.cost(made.cost_usd)}.")
    for reason, number in made.dropped.items():
        say(f"Dropped {number:,}: {DROP_WORDING[reason]}.")
    if made.tests:
        say(describe(made))
    if made.tests and made.status == "completed":
        say(_next_step(documents, out))


def _next_step(documents: Path, out: Path) -> str:
    from calibrant.files.formats.yaml_writer import yaml_lines

    suite = {
        "tests": out.as_posix(),
        "systems": {"docs": {"type": "rag", "documents": documents.as_posix()}},
        "scorers": ["answer-match", "context-hit"],
    }
    name = "generated-suite.yaml" if os.path.lexists("suite.yaml") else "suite.yaml"
    lines = "".join(yaml_lines(suite, "  "))
    return f"\nNext, save this as {name}, and run `calibrant run {name}`:\n\n{lines.rstrip()}"


def _how_far(made: "Generation") -> str:
    done = f"{made.test_count:,} of {made.requested_count:,} tests"
    return f"{made.status.capitalize()} after {done}. {made.stop_reason or ''}".rstrip()


def _tell_why_not(made: "Generation", *, as_json: bool) -> None:
    from calibrant.features.generation.formats import describe
    from calibrant.interfaces.cli.output import tell

    if made.status != "completed":
        again = "again with --force" if made.tests else "again"
        tell(_how_far(made))
        tell(f"To go on, run the command {again}; no usable reply is paid for twice.")
    elif not made.tests:
        cause = (
            "None of the model's tries passed the checks; try a stronger model."
            if made.model
            else "With no model, a test needs a sentence of prose of 6 to 45 words that has a "
            "number, a name or a long word to blank out, and the documents have none; try --model."
        )
        tell(f"No test could be made, and no file was written. {cause}")
    elif as_json:
        tell(f"Note: {describe(made)}")
