"""An Auto-Fix loop in the terminal: the verdict, what improved, and what to review."""

from math import ceil

from calibrant.domain.autofix import AutoFixLoop, EscrowCalculation, ProposedPatch
from calibrant.domain.phrases import counted
from calibrant.features.autofix.applying import can_be_applied
from calibrant.features.autofix.wording import evidence_text, headline, standing_of, title_of
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.text import one_line
from calibrant.interfaces.cli.console import plain, stdout
from calibrant.interfaces.cli.layout import TableRow, show_heading, show_line, show_table

_VERDICT_STYLES = {"gain": "bold green", "worse": "bold red"}
_DIFF_STYLES = {"+": "green", "-": "red"}
_SHORT_DIFF = 8
_CAUSES_SHOWN = 4
_ROOM = 3


def estimate_text(calculation: EscrowCalculation) -> str:
    scope = (
        f"{counted(calculation.test_count, 'test')}, {calculation.held_out_count:,} of them held "
        f"out; at most {counted(calculation.max_iterations, 'iteration')}."
    )
    if calculation.max_cost_usd is None:
        money = "The cost is unknown, since a price is."
    elif calculation.max_cost_usd == 0:
        money = "It costs nothing."
    else:
        money = (
            f"It should cost about {wording.cost(calculation.total_cost_usd)}, and at worst "
            f"{wording.cost(calculation.max_cost_usd)}. The escrow is "
            f"{wording.cost(calculation.escrow_usd)}; what is unspent is released."
        )
    if calculation.needs_confirmation and calculation.escrow_usd == calculation.max_cost_usd:
        money += _cap_advice(calculation)
    return "\n".join([f"Estimate: {scope} {money}", *calculation.notes])


def _cap_advice(calculation: EscrowCalculation) -> str:
    """The worst case is far above what a loop spends, and a newcomer knows no better figure."""
    usual = max(calculation.total_cost_usd or 0, calculation.one_round_usd or 0)
    cap = max(ceil(_ROOM * usual), 1)
    if cap >= (calculation.max_cost_usd or 0):
        return ""
    return f" --max-cost {cap} should be ample, and needs no confirming."


def show_loop(loop: AutoFixLoop, *, in_full: bool = False) -> None:
    verdict = loop.held_out.verdict if loop.held_out else ""
    show_line(plain(headline(loop), _VERDICT_STYLES.get(verdict, "bold")))
    about = (
        f"{loop.id}: {loop.baseline_release} on {loop.suite}; cost {wording.cost(loop.cost_usd)}"
    )
    show_line(plain(one_line(about), "dim"))
    _show_iterations(loop)
    kept = [patch for patch in loop.patches if patch.id in loop.kept]
    others = [patch for patch in loop.patches if patch.id not in loop.kept]
    for title, patches in (("Kept", kept), ("Not kept", others)):
        if patches:
            show_heading(title)
        for patch in patches:
            _show_patch(loop, patch, in_full=in_full)
    _show_what_to_review(loop)
    if steps := _next_steps(loop):
        show_heading("Next")
    for command, purpose in steps.items():
        show_line(plain(f"calibrant {command}  ") + plain(purpose, "dim"), indent=2)


def _show_iterations(loop: AutoFixLoop) -> None:
    rows: list[TableRow] = [
        [
            str(each.number),
            wording.score(each.score_before),
            wording.score(each.score_after),
            ", ".join(patch.id for patch in loop.patches if patch.iteration == each.number),
        ]
        for each in loop.iterations
    ]
    if rows:
        stdout().print()
        show_table([["Iteration", "Tuning score", "After", "Patches"], *rows])
    for note in dict.fromkeys(note for each in loop.iterations for note in each.notes):
        show_line(plain(one_line(note, 300), "yellow"))


def _show_patch(loop: AutoFixLoop, patch: ProposedPatch, *, in_full: bool) -> None:
    title = plain(f"{patch.id} {one_line(title_of(patch))} ", "bold")
    show_line(title + plain(f"({standing_of(loop, patch)}) {one_line(patch.verdict)}"), indent=2)
    if not (in_full or patch.id in loop.kept):
        return
    for line in filter(None, [patch.reasoning, evidence_text(patch)]):
        show_line(plain(one_line(line), "dim"), indent=5)
    shown = patch.diff if in_full else [one_line(line, 200) for line in patch.diff[:_SHORT_DIFF]]
    for line in shown:
        show_line(plain(line, _DIFF_STYLES.get(line[:1], "dim")), indent=5)
    if hidden := len(patch.diff) - len(shown):
        show_line(plain(f"and {counted(hidden, 'more line')}", "dim"), indent=5)


def _show_what_to_review(loop: AutoFixLoop) -> None:
    if loop.flagged_chunks:
        show_heading("Documents to review")
    for chunk in loop.flagged_chunks:
        place = plain(one_line(f"{chunk.doc}, line {chunk.line} {list(chunk.span)}:"), "bold")
        show_line(place + plain(f" {one_line(chunk.reason)}"), indent=2)
    last = loop.iterations[-1] if loop.iterations else None
    if last and last.causes:
        show_heading(f"Why search tests failed, going into iteration {last.number}")
        for cause in last.causes[:_CAUSES_SHOWN]:
            detail = one_line(cause.reasoning, 160) or f"Such as {', '.join(cause.test_ids[:3])}."
            line = plain(f"{one_line(cause.cause)}. ") + plain(detail, "dim")
            show_line(line, indent=7, lead=plain(f"  {cause.count:>3}", "bold"))


def _next_steps(loop: AutoFixLoop) -> dict[str, str]:
    steps = {f"loops show {loop.id}": "read every patch"} if loop.patches else {}
    if loop.status == "humanReviewRequired":
        if loop.proposer and loop.prompt is not None:
            steps[f"loops review {loop.id} --guidelines TEXT"] = "steer the proposer, and go on"
        if loop.kept:
            steps[f"loops review {loop.id} --reject PATCH"] = "leave one out; or --accept it"
        steps[f"loops review {loop.id} --finish"] = "measure on the held-out tests, and end"
    elif can_be_applied(loop):
        steps[f"loops apply {loop.id}"] = f"activate {loop.release}; until then nothing changes"
    return steps
