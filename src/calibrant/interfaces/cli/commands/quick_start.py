"""The command that goes from documents to a tuned assistant."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from calibrant.interfaces.cli.commands.autofix import (
    ConfirmOption,
    MaxIterationsOption,
    ReviewOption,
    confirmed,
    when_stopped,
)
from calibrant.interfaces.cli.following import exit_unless_done
from calibrant.interfaces.cli.invocation import Common
from calibrant.interfaces.cli.options import (
    DocumentsArgument,
    EstimateOption,
    MaxCostOption,
    NoModelOption,
    WriterOption,
    given,
)

if TYPE_CHECKING:
    from calibrant.operations.quick_start import QuickStart


def quick_start(
    *,
    documents: DocumentsArgument,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The suite's; by default the folder's.")
    ] = None,
    count: Annotated[
        int | None, Option(min=10, max=500, metavar="N", help="How many tests (default 50).")
    ] = None,
    model: WriterOption = None,
    no_model: NoModelOption = False,
    max_iterations: MaxIterationsOption = None,
    max_cost: MaxCostOption = None,
    confirm_cost: ConfirmOption = False,
    estimate: EstimateOption = False,
    review: ReviewOption = False,
    seed: Annotated[int, Option(metavar="N", help="Another seed writes other tests.")] = 0,
    common: Common,
) -> None:
    """Write tests from documents, and tune a default assistant on them."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.interfaces.cli.show.autofix import estimate_text
    from calibrant.operations.quick_start import estimate_quick_start_folder, quick_start_folder

    fields = given(name=name, count=count, model=model, max_iterations=max_iterations)
    fields |= given(max_cost_usd=max_cost, extractive=no_model, review=review, seed=seed)
    task = None
    with common.caller() as caller:
        calculation = estimate_quick_start_folder(caller, documents=documents, **fields)
        if estimate:
            print_json(calculation) if common.json else say(estimate_text(calculation))
            return
        is_confirmed = confirmed(calculation, confirm_cost or max_cost is not None)
        made = quick_start_folder(caller, documents=documents, confirm_cost=is_confirmed, **fields)
        if made.loop:
            loop, task = when_stopped(caller, made.loop)
            made = made.model_copy(update={"loop": loop})
    print_json(made) if common.json else _show(made)
    if task:
        exit_unless_done(task)


def _show(made: "QuickStart") -> None:
    from shlex import quote

    from calibrant.domain.phrases import counted
    from calibrant.features.reports.formats.wording import cost
    from calibrant.interfaces.cli.console import plain, stdout
    from calibrant.interfaces.cli.layout import show_heading, show_line
    from calibrant.interfaces.cli.show.autofix import show_loop

    is_extractive, suite = made.test_method == "extractive", quote(made.suite)
    how = (
        "They are fill-in-the-blank, and easier than real questions"
        if is_extractive
        else f"A model wrote them, for {cost(made.writing_cost_usd)}"
    )
    show_line(plain(f"Made the suite {suite}, with {counted(made.test_count, 'test')}. {how}."))
    if made.loop:
        stdout().print()
        show_loop(made.loop)
    steps = {
        f"calibrant suites export {suite}": "read the tests, and edit them as a file",
        f"calibrant run {suite}": "see every answer and why it failed",
        f"calibrant autorag {suite}": "search for better retrieval settings",
    }
    show_heading("With the suite")
    for command, purpose in steps.items():
        show_line(plain(f"{command}  ") + plain(purpose, "dim"), indent=2)
    if is_extractive:
        show_line(
            plain("With --model, the assistant answers freely and its prompt is tuned."), indent=2
        )
