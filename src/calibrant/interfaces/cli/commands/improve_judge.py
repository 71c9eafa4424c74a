"""The command that improves a judge's rubric."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from calibrant.interfaces.cli.commands.tasks import ShowOption
from calibrant.interfaces.cli.following import exit_unless_done, follow
from calibrant.interfaces.cli.invocation import Common
from calibrant.interfaces.cli.options import (
    BackgroundOption,
    ConcurrencyOption,
    JudgeOption,
    MaxCostOption,
    given,
)
from calibrant.interfaces.cli.references import suite_name

if TYPE_CHECKING:
    from calibrant.features.calibration.improving.view import JudgeImprovement

_STYLES = {"adopted": "bold green", "proven": "bold green", "unproven": "bold yellow"}


def improve_judge(
    *,
    suite: Annotated[
        str | None, Argument(metavar="SUITE", help="Its file or name. By default, the last run's.")
    ] = None,
    scorer: Annotated[
        str | None, Option(metavar="KEY", help="By default, the one rated last.")
    ] = None,
    judge: JudgeOption = None,
    proposer: Annotated[
        str | None, Option(metavar="MODEL", help="Writes the guidance. By default, the judge.")
    ] = None,
    max_cost: MaxCostOption = None,
    concurrency: ConcurrencyOption = None,
    review: Annotated[bool, Option(help="Wait for a person before adopting it.")] = False,
    show: ShowOption = None,
    background: BackgroundOption = False,
    common: Common,
) -> None:
    """Propose a better rubric from people's ratings, and adopt it if others confirm it."""
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations import improving

    with common.caller() as caller:
        task = show
        if task is None:
            fields = given(
                suite_id=suite and suite_name(suite),
                scorer_key=scorer,
                judge=judge,
                proposer=proposer,
                max_cost_usd=max_cost,
                concurrency=concurrency,
                review=review,
                background=background,
            )
            task = improving.improve_judge(caller, **fields).id
            if not background:
                follow(caller, task)
        found = improving.get_judge_improvement(caller, improvement=task)
    print_json(found) if common.json else _show(found)
    if show is None:
        exit_unless_done(found)


def _show(found: "JudgeImprovement") -> None:
    from calibrant.domain.improvement import HEADLINES
    from calibrant.features.reports.formats import wording
    from calibrant.interfaces.cli.console import plain
    from calibrant.interfaces.cli.layout import show_heading, show_line
    from calibrant.interfaces.cli.output import say

    headline = HEADLINES[found.outcome] if found.outcome else f"{found.id} is {found.status}."
    show_line(plain(headline, _STYLES.get(found.outcome or "", "bold")))
    lines = [found.reason]
    if held_out := found.held_out:
        kappas = (wording.score(kappa) for kappa in (held_out.kappa_before, held_out.kappa_after))
        lines.append(
            f"The gain is {wording.signed(held_out.gain)} "
            f"({wording.signed_interval(held_out.interval)}), {wording.p_value(held_out.p_value)}. "
            f"Kappa went from {' to '.join(kappas)}."
        )
        if held_out.failed_count:
            lines.append(
                f"It gave no verdict on {held_out.failed_count:,}, which counts against it."
            )
    if found.suite_version:
        lines.append(
            f"It is in version {found.suite_version} of the suite. The "
            f"{found.carried_rating_count:,} held-out ratings carry over; the others are now stale."
        )
    lines.append(
        f"{wording.name(found.scorer_key)}, judged by {wording.name(found.judge)}. "
        f"{found.id} cost {wording.cost(found.cost_usd)}."
    )
    for line in filter(None, lines):
        show_line(plain(line))
    if found.proposal:
        show_heading("The scorer's new entry" if found.scorer_yaml else "The proposed guidance")
        for line in (found.scorer_yaml or found.proposal.extra_guidance).splitlines():
            say(line)
        if found.proposal.guidance is None:
            show_line(plain(found.proposal.reasoning, "dim"))
    is_waiting = found.status == "paused" and found.pause_cause == "review"
    if steps := [found.stop_reason] if is_waiting else found.next_steps:
        show_heading("What to do next")
        for step in steps:
            show_line(plain(step), indent=2, lead=plain("-"))
