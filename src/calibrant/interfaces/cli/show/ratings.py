"""Cards, ratings and what follows from them, in the terminal."""

from collections.abc import Iterable, Sequence

from calibrant.domain.phrases import counted
from calibrant.domain.rating import DefaultJudge, Rating
from calibrant.features.calibration.evidence import ScorerAgreement
from calibrant.features.calibration.importing import ImportedRatings
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.rating_sheets import took_in
from calibrant.interfaces.cli.console import plain
from calibrant.interfaces.cli.layout import (
    TableRow,
    moment,
    show_heading,
    show_hint,
    show_line,
    show_table,
)
from calibrant.interfaces.cli.output import say
from calibrant.interfaces.cli.show.agreement import show_agreement_report
from calibrant.operations.calibration import CalibrationReport, PriorityCards

_NOTHING_TO_RATE = "There are no answers to rate yet. `calibrant run` or `grade` makes some."
_HOW_TO_RATE = (
    "Rate in a browser with `calibrant view`, or in a file with `calibrant ratings sheet`."
)
_HOW_TO_GO_ON = {
    "no-ratings": _HOW_TO_RATE,
    "too-few": _HOW_TO_RATE,
    "below-bar": "`calibrant ratings add-judges last --judge MODEL` tries another judge, "
    "`calibrant improve-judge` a better rubric, and `calibrant view` shows the disagreements.",
}


def show_cards(offered: PriorityCards) -> None:
    rubric = offered.rubric
    if rubric is None or not offered.items:
        say("You have rated or skipped every answer." if offered.answer_count else _NOTHING_TO_RATE)
        return
    show_line(plain(rubric.question, "bold"))
    for paragraph in rubric.guidance:
        show_line(plain(paragraph))
    show_texts((f"{level.score:g}", level.description) for level in rubric.levels[::-1])
    for card in offered.items:
        show_heading(card.test_result_id)
        show_texts(
            [
                ("question", card.question),
                ("answer", card.answer or "(empty)"),
                *(("tool call", call.model_dump_json()) for call in card.tool_calls),
                *(("reference", reference) for reference in card.references),
                ("expected", "A refusal." * card.expect_refusal),
                *(("passage", passage.text) for passage in card.contexts),
            ]
        )
    say(
        f"\nYou have rated {offered.rated_count:,} of {offered.answer_count:,}. Go on from the "
        f"top, with `calibrant ratings add RESULT SCORE --scorer {rubric.scorer_key}`."
    )


def show_texts(labelled: Iterable[tuple[str, str | None]]) -> None:
    for label, text in labelled:
        if text:
            show_line(plain(text), indent=13, lead=plain(f"  {label}", "dim"))


def show_imported(imported: ImportedRatings) -> None:
    say(took_in(imported))
    if imported.feedback_count:
        say(f"`calibrant feedback` shows {counted(imported.feedback_count, 'remark')} on tests.")
    say("`calibrant ratings agreement` shows what they say about the judges.")


def show_ratings(ratings: Sequence[Rating]) -> None:
    if not ratings:
        say("No ratings yet. `calibrant ratings sheet` or `calibrant view` is the way to start.")
        return
    rows: list[TableRow] = [
        [
            rating.id,
            rating.test_result_id,
            wording.name(rating.scorer_key),
            wording.name(rating.rater.display_name or rating.rater.user_id),
            f"{rating.score:g}" + " (stale)" * rating.stale,
            rating.offer.reason,
            moment(rating.updated_at),
        ]
        for rating in ratings
    ]
    show_table(
        [["Rating", "Result", "Scorer", "Rater", "Score", "Offered as", "When"], *rows],
        spare=["When", "Offered as", "Scorer"],
    )


def show_agreement(found: ScorerAgreement) -> None:
    if found.rubric_version is None:
        say(_NOTHING_TO_RATE)
        return
    stale = f"; {counted(found.stale_count, 'stale rating')} left out" if found.stale_count else ""
    scope = f"{found.scorer_key}, rubric {found.rubric_version}"
    show_line(plain(f"{scope}: {counted(found.rated_count, 'rated answer')}{stale}", "dim"))
    show_agreement_report(found)
    default = found.default_judge.judge if found.default_judge else None
    if found.recommended_default_judge == found.scorer_key:
        say("\nThis scorer asks no model, so there is no default judge to set.")
    elif default != found.recommended_default_judge:
        say(f"\nOn all the workspace's ratings, the default judge is {default or 'none'}.")
    if advice := _HOW_TO_GO_ON.get(found.nomination.cause or ""):
        show_hint(advice)


def show_calibration_report(report: CalibrationReport) -> None:
    rows: list[TableRow] = [
        [
            wording.name(run.system),
            wording.estimate(run.score, run.interval),
            wording.corrected(run.corrected),
            run.id,
        ]
        for run in report.runs
    ]
    show_table([["System", "Raw score", "Corrected", "Run"], *rows])
    for found in report.scorers:
        say("")
        if found.rated_count or found.stale_count:
            show_agreement(found)
        else:
            say(f"{found.scorer_key}: no ratings yet.")


def show_default_judges(defaults: Sequence[DefaultJudge]) -> None:
    if not defaults:
        say("No judge is nominated. `calibrant ratings agreement` says why.")
        return
    rows: list[TableRow] = [
        [
            wording.name(each.scorer_key),
            each.rubric_version,
            wording.name(each.judge),
            f"{each.rho:.2f}",
            f"{each.n:,}",
            "provisional" * each.provisional,
        ]
        for each in defaults
    ]
    show_table([["Scorer", "Rubric", "Judge", "Rho", "n", ""], *rows])
