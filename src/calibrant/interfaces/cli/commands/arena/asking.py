"""The `arena` commands for asking, picking and judging."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from calibrant.interfaces.cli.commands.arena.presets import PresetOption, preset_named
from calibrant.interfaces.cli.invocation import Common, ExitCode
from calibrant.interfaces.cli.options import AtMostOption, given

if TYPE_CHECKING:
    from calibrant.features.arena.view import ImpressionView

ImpressionArgument = Annotated[str, Argument(metavar="IMPRESSION", help="Its id.")]


def ask(
    *,
    question: Annotated[str, Argument(metavar="QUESTION", help="In quotes.")],
    preset: PresetOption = None,
    end_user: Annotated[
        str | None, Option(metavar="ID", help="Who asks, so that their text can be erased.")
    ] = None,
    common: Common,
) -> None:
    """Put a question to a preset's variants, and see their answers blind."""
    from calibrant.operations.arena import ask_arena

    with common.caller(runs_users_code=True) as caller:
        asked = ask_arena(caller, **given(question=question, preset=preset, end_user=end_user))
    _show(asked, common)


def pick(
    *,
    impression: ImpressionArgument,
    choice: Annotated[
        str, Argument(metavar="CHOICE", help="The better answer's label, `tie` or `both-bad`.")
    ],
    common: Common,
) -> None:
    """Pick the better answer, and see who gave each."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_pick
    from calibrant.operations.arena import pick_answer

    outcome = choice.lower().replace(" ", "-").replace("_", "-")
    fields = {"outcome": outcome} if outcome in ("tie", "both-bad") else {"winner": choice}
    with common.caller() as caller:
        picked = pick_answer(caller, impression=impression, **fields)
    print_json(picked) if common.json else show_pick(picked)


def show(impression: ImpressionArgument, common: Common) -> None:
    """Show an impression or a logged conversation."""
    from calibrant.operations.arena import get_impression

    with common.caller() as caller:
        found = get_impression(caller, impression=impression)
    _show(found, common)


def impressions(*, preset: PresetOption = None, limit: AtMostOption = 20, common: Common) -> None:
    """List a preset's impressions."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_impressions
    from calibrant.operations.arena import list_impressions

    with common.caller() as caller:
        listed = list_impressions(caller, **given(preset=preset, limit=limit))
    print_json(listed) if common.json else show_impressions(listed.impressions)


def judge(
    *,
    preset: PresetOption = None,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Also those on which the judge failed.")
    ] = False,
    common: Common,
) -> None:
    """Score waiting impressions now, within the day's budget."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_judging
    from calibrant.operations.arena import judge_impressions

    with common.caller(runs_users_code=True) as caller:
        # A request to a server should be short; here, one progress bar is better than many.
        request = {
            "preset": preset_named(caller, preset),
            "limit": 100 if caller.is_remote else 1000,
        }
        total = last = judge_impressions(caller, **request, retry_failed=retry_failed)
        while last.judged_count and last.waiting_count and not last.stop_reason:
            last = judge_impressions(caller, **request)
            sums = {
                "judged_count": total.judged_count + last.judged_count,
                "cost_usd": (total.cost_usd or 0) + (last.cost_usd or 0),
            }
            total = last.model_copy(update=sums)
    print_json(total) if common.json else show_judging(total)
    if total.stop_reason:
        raise Exit(ExitCode.STOPPED_EARLY)


def _show(impression: "ImpressionView", common: Common) -> None:
    from calibrant.interfaces.cli.output import print_json
    from calibrant.interfaces.cli.show.arena import show_impression

    print_json(impression) if common.json else show_impression(impression)
