"""Commands that start, review and apply Auto-Fix loops."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from calibrant.errors import UnconfirmedCostError
from calibrant.interfaces.cli.commands.tasks import list_kind
from calibrant.interfaces.cli.following import exit_unless_done, follow
from calibrant.interfaces.cli.invocation import Common, add_command, add_commands, new_app
from calibrant.interfaces.cli.options import (
    AddFundsOption,
    BackgroundOption,
    ColumnsOption,
    ConcurrencyOption,
    EstimateOption,
    MaxCostOption,
    RpmOption,
    SuiteArgument,
    TunedSystemOption,
    column_map,
    given,
)
from calibrant.interfaces.cli.references import suite_fields, suite_path

if TYPE_CHECKING:
    from calibrant.domain.autofix import AutoFixLoop, EscrowCalculation
    from calibrant.domain.task import Task
    from calibrant.features.workspaces.caller import Caller

LoopArgument = Annotated[str, Argument(metavar="LOOP", help="Its id, or `last`.")]
MaxIterationsOption = Annotated[
    int | None, Option(min=1, max=50, metavar="N", help="At most N iterations (default 3).")
]
ConfirmOption = Annotated[
    bool, Option("--confirm-cost", help="Go ahead with an escrow of $10 or more.")
]
ReviewOption = Annotated[
    bool,
    Option(help="Wait for a person when stuck, as `autofix` does by default; or never wait."),
]
GuidelinesOption = Annotated[
    str | None, Option(metavar="TEXT", help="What any new prompt must respect.")
]


def autofix(
    *,
    suite: SuiteArgument,
    system: TunedSystemOption = None,
    proposer: Annotated[
        str | None,
        Option(metavar="MODEL", help="Writes the patches. By default the merger, or the judge."),
    ] = None,
    max_iterations: MaxIterationsOption = None,
    target_score: Annotated[
        float | None, Option(min=0, max=1, metavar="X", help="Stop at this score (default 0.95).")
    ] = None,
    max_cost: MaxCostOption = None,
    confirm_cost: ConfirmOption = False,
    estimate: EstimateOption = False,
    guidelines: GuidelinesOption = None,
    review: ReviewOption = True,
    seed: Annotated[int, Option(metavar="N", help="Decides which tests are held out.")] = 0,
    concurrency: ConcurrencyOption = None,
    rpm: RpmOption = None,
    column: ColumnsOption = None,
    background: BackgroundOption = False,
    common: Common,
) -> None:
    """Patch a system's prompt and chunks, and measure the gain on held-out tests."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.interfaces.cli.show.autofix import estimate_text, show_loop
    from calibrant.operations import autofix as operations

    path = suite_path(suite)
    fields = given(
        **suite_fields(suite, column_map(column)),
        system=system,
        proposer=proposer,
        max_iterations=max_iterations,
        target_score=target_score,
        max_cost_usd=max_cost,
        guidelines=guidelines,
        review=review,
        seed=seed,
        concurrency=concurrency,
        rpm=rpm,
    )
    calculate = operations.calculate_escrow_file if path else operations.calculate_escrow
    start = operations.start_auto_fix_loop_file if path else operations.start_auto_fix_loop
    with common.caller(runs_users_code=True) as caller:
        calculation = calculate(caller, **fields)
        if not estimate:
            is_confirmed = confirmed(calculation, confirm_cost or max_cost is not None)
            begun = start(caller, **fields, confirm_cost=is_confirmed, background=background)
            loop, task = when_stopped(caller, begun, background=background)
    if estimate:
        print_json(calculation) if common.json else say(estimate_text(calculation))
        return
    print_json(loop) if common.json else show_loop(loop)
    exit_unless_done(task)


def confirmed(calculation: "EscrowCalculation", has_said_so: bool) -> bool:
    """Show the estimate and, if it needs the user's word, ask whoever is at the terminal."""
    from calibrant.interfaces.cli.output import tell
    from calibrant.interfaces.cli.show.autofix import estimate_text

    tell(estimate_text(calculation))
    if has_said_so or not (calculation.needs_confirmation and sys.stdin.isatty()):
        return has_said_so
    if not typer.confirm("Go ahead?", err=True):
        raise UnconfirmedCostError("Nothing was started, and nothing spent.")
    return True


def when_stopped(
    caller: "Caller", loop: "AutoFixLoop", *, background: bool = False
) -> tuple["AutoFixLoop", "Task"]:
    from calibrant.operations.autofix import get_auto_fix_loop
    from calibrant.operations.tasks import get_task

    task = get_task(caller, task=loop.id) if background else follow(caller, loop.id)
    return get_auto_fix_loop(caller, loop=loop.id), task


def show(*, loop: LoopArgument = "last", common: Common) -> None:
    """Show a loop's iterations, every patch with its diff, and its result."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.autofix import show_loop
    from calibrant.operations.autofix import get_auto_fix_loop

    with common.caller() as caller:
        found = get_auto_fix_loop(caller, loop=loop)
    print_json(found) if common.json else show_loop(found, in_full=True)


def review(
    *,
    loop: LoopArgument = "last",
    guidelines: GuidelinesOption = None,
    accept: Annotated[
        list[str] | None, Option(metavar="PATCH", help="Keep this patch. Repeatable.")
    ] = None,
    reject: Annotated[
        list[str] | None, Option(metavar="PATCH", help="Leave out this patch. Repeatable.")
    ] = None,
    more_iterations: Annotated[
        int, Option(min=0, max=50, metavar="N", help="Allow N more iterations.")
    ] = 0,
    finish: Annotated[
        bool, Option("--finish", help="Measure on the held-out tests now, and end.")
    ] = False,
    add_funds: AddFundsOption = None,
    background: BackgroundOption = False,
    common: Common,
) -> None:
    """Answer a loop that waits for review, and resume it."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.autofix import show_loop
    from calibrant.operations.autofix import review_auto_fix_loop

    fields = given(guidelines=guidelines, accept=accept, reject=reject, add_funds_usd=add_funds)
    fields |= {"more_iterations": more_iterations, "finish": finish, "background": background}
    with common.caller(runs_users_code=True) as caller:
        resumed = review_auto_fix_loop(caller, loop=loop, **fields)
        found, task = when_stopped(caller, resumed, background=background)
    print_json(found) if common.json else show_loop(found)
    exit_unless_done(task)


def apply(
    *,
    loop: LoopArgument = "last",
    write: Annotated[
        Path | None, Option(metavar="FILE", help="Change this suite file, and activate nothing.")
    ] = None,
    common: Common,
) -> None:
    """Activate the release that a loop made, or write its patches to the suite file."""
    from calibrant.features.autofix.applying import write_result
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.autofix import apply_auto_fix_loop, get_auto_fix_loop

    document: object
    with common.caller(runs_users_code=True) as caller:
        if write:
            changes = write_result(get_auto_fix_loop(caller, loop=loop), write)
            document = {"path": str(write), "changes": changes}
            keys = ", ".join(changes)
            said = f"Wrote {keys} to {write}." if keys else f"{write} has them already."
        else:
            document = release = apply_auto_fix_loop(caller, loop=loop)
            said = (
                f"{release.id} is active. `calibrant releases rollback {release.slug}` undoes it."
            )
    print_json(document) if common.json else say(said)


app = new_app("List, show, review and apply the loops of `autofix`.")
add_command(app, "list", list_kind("autofix"))
add_commands(app, show, review, apply)
