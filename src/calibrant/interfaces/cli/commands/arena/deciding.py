"""The `arena` commands that decide among variants."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from calibrant.interfaces.cli.commands.arena.presets import PresetOption, preset_named
from calibrant.interfaces.cli.invocation import Common, ExitCode
from calibrant.interfaces.cli.options import (
    AllowUncalibratedOption,
    BackgroundOption,
    Calls,
    EstimateOption,
    Gates,
    Grading,
    LimitOption,
    MaxCostOption,
    RepeatsOption,
    ReportsOption,
    ResumeOption,
    Stopping,
    StoredSuiteArgument,
    SuiteArgument,
    TableArgument,
    given,
)
from calibrant.interfaces.cli.outcomes import carry_out, queue_runs
from calibrant.interfaces.cli.references import stored_suite, suite_name

if TYPE_CHECKING:
    from calibrant.domain.leaderboard import Leaderboard
    from calibrant.features.reports.outcome import Outcome
    from calibrant.features.workspaces.caller import Caller


def rank(
    *,
    file: TableArgument,
    judge: Annotated[
        str | None, Option(metavar="NAME", help="Use this judge's verdicts, not people's votes.")
    ] = None,
    common: Common,
) -> None:
    """Rate systems from a table of picks between their answers."""
    from calibrant.files.matchups import MatchupFile
    from calibrant.operations.deciding import rank_matchups

    table = MatchupFile(file, judge)
    matchups = list(table)
    with common.caller() as caller:
        caller.listener.notice_all(table.notices)
        board = rank_matchups(caller, matchups=matchups)
    _show_board(board, common)


def leaderboard(*, preset: PresetOption = None, common: Common) -> None:
    """Rate a preset's variants from its picks."""
    from calibrant.operations.deciding import get_arena_leaderboard

    with common.caller() as caller:
        board = get_arena_leaderboard(caller, preset=preset_named(caller, preset))
    _show_board(board, common)


def run(
    *,
    suite: SuiteArgument,
    preset: PresetOption = None,
    estimate: EstimateOption = False,
    limit: LimitOption = None,
    repeats: RepeatsOption = 1,
    grading: Grading,
    calls: Calls,
    stopping: Stopping,
    resume: ResumeOption = False,
    background: BackgroundOption = False,
    gates: Gates,
    report: ReportsOption = None,
    common: Common,
) -> None:
    """Run a suite against every variant of a preset."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.records import show_estimate
    from calibrant.operations.deciding import arena_run, estimate_arena_run

    fields = given(preset=preset, limit=limit, repeats=repeats, background=background)
    fields |= grading.fields() | calls.fields()

    def work(caller: "Caller") -> "Outcome":
        more = stopping.fields() | gates.fields(caller)
        return arena_run(caller, suite=stored_suite(caller, suite), resume=resume, **fields, **more)

    if estimate:
        with common.caller(runs_users_code=True) as caller:
            figures = estimate_arena_run(caller, suite=stored_suite(caller, suite), **fields)
        print_json(figures) if common.json else show_estimate(figures)
    elif background:
        queue_runs(work, common, awaits_results=bool(report or gates != Gates()))
    else:
        carry_out(work, report, common)


def prefilter(
    *,
    suite: StoredSuiteArgument,
    question: Annotated[
        str | None, Argument(metavar="[QUESTION]", help="Choose the variants for this one.")
    ] = None,
    preset: PresetOption = None,
    prefilter_keep: Annotated[
        int | None, Option(min=1, metavar="N", help="Warm variants asked each question.")
    ] = None,
    common: Common,
) -> None:
    """Say which variants are worth asking, and what leaving out the others has saved."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.deciding import show_prefilter
    from calibrant.operations.deciding import arena_prefilter

    fields = given(suite=suite_name(suite), question=question, preset=preset, top_k=prefilter_keep)
    with common.caller() as caller:
        chosen = arena_prefilter(caller, **fields)
    print_json(chosen) if common.json else show_prefilter(chosen)


def graduate(
    *,
    suite: StoredSuiteArgument,
    release: Annotated[
        str | None, Argument(metavar="[RELEASE]", help="By default, the best of the last run.")
    ] = None,
    preset: PresetOption = None,
    apply: Annotated[bool, Option("--apply", help="Put it live, if it is eligible.")] = False,
    allow_uncalibrated: AllowUncalibratedOption = False,
    fail_under: Annotated[
        float | None, Option(min=0, max=1, metavar="X", help="It must also score at least X.")
    ] = None,
    max_cost: MaxCostOption = None,
    common: Common,
) -> None:
    """Show whether a release has beaten the incumbent; exit 1 if not."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.deciding import show_graduation
    from calibrant.operations.deciding import graduate_to_arena

    fields = given(suite=suite_name(suite), release=release, preset=preset)
    fields |= given(fail_under=fail_under, max_cost_usd=max_cost)
    with common.caller(runs_users_code=True) as caller:
        graduation = graduate_to_arena(
            caller,
            mode="apply" if apply else "dry-run",
            allow_uncalibrated=allow_uncalibrated,
            **fields,
        )
    print_json(graduation) if common.json else show_graduation(graduation)
    if not graduation.eligible:
        raise Exit(ExitCode.GATE_FAILED)


def changes(*, preset: PresetOption = None, common: Common) -> None:
    """List graduations, demotions and rollbacks."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.deciding import show_changes
    from calibrant.operations.deciding import list_arena_changes
    from calibrant.operations.paging import all_pages

    with common.caller() as caller:
        listed = all_pages(list_arena_changes, caller, **given(preset=preset))
    print_json(listed) if common.json else show_changes(listed.changes)


def rollback(*, preset: PresetOption = None, common: Common) -> None:
    """Undo the latest graduation or demotion."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.deciding import show_changes
    from calibrant.operations.deciding import roll_back_arena_preset

    with common.caller() as caller:
        change = roll_back_arena_preset(caller, preset=preset_named(caller, preset))
    print_json(change) if common.json else show_changes([change])


def _show_board(board: "Leaderboard", common: Common) -> None:
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.deciding import show_leaderboard

    print_json(board) if common.json else show_leaderboard(board)
