"""Presets, impressions and candidates in the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from calibrant.domain.case import Question, question_text
from calibrant.domain.phrases import counted
from calibrant.features.arena.view import ImpressionView, PresetView
from calibrant.features.reports.formats.text import one_line
from calibrant.interfaces.cli.console import plain, stdout
from calibrant.interfaces.cli.layout import TableRow, moment, show_heading, show_line, show_table

if TYPE_CHECKING:
    from calibrant.features.arena.erasing import Erasure
    from calibrant.features.arena.judging import JudgingReport
    from calibrant.features.arena.promoting import Promotion
    from calibrant.features.arena.references import PromotedCase
    from calibrant.operations.arena_learning import CandidateList


def show_presets(presets: Sequence[PresetView]) -> None:
    if not presets:
        show_line(plain("No presets yet. `calibrant arena presets create` makes one."))
        return
    rows: list[TableRow] = [
        [each.name, f"{each.impression_count:,}", f"{each.pick_count:,}", _variants(each)]
        for each in presets
    ]
    show_table([["Preset", "Impressions", "Picks", "Variants"], *rows])


def show_preset(preset: PresetView) -> None:
    counts = (
        f"{counted(preset.impression_count, 'impression')}, {counted(preset.pick_count, 'pick')}"
    )
    show_line(plain(f"{preset.name}: {counts}", "bold"))
    lines = [f"Variants: {_variants(preset)}"]
    if preset.variants:
        lines.append(
            f"Answers: ${preset.answers_spent_today_usd:.4f} of "
            f"${preset.daily_answer_budget_usd:g} spent today, where prices are known"
        )
    if status := preset.judging:
        how = [
            preset.suite and f"the suite {preset.suite_name or preset.suite}",
            *(scorer.reported_key for scorer in preset.scorers),
            preset.judge and f"the judge {preset.judge}",
        ]
        lines += [
            f"Scored with {', '.join(filter(None, how))}",
            f"{status.waiting_count:,} waiting, {status.failed_count:,} failed; "
            f"${status.spent_today_usd:.4f} of ${preset.daily_judge_budget_usd:g} spent today",
            status.stop_reason or "",
        ]
    else:
        lines.append("Impressions are not scored. Give the preset a --suite, --scorer or --judge.")
    for line in filter(None, lines):
        show_line(plain(line), indent=2)


def show_impression(impression: ImpressionView) -> None:
    show_line(plain(question_text(impression.question)))
    for answer in impression.answers:
        score = "" if answer.score is None else f", scored {answer.score:.2f}"
        show_heading(answer.label + (f" ({answer.variant}{score})" if answer.variant else ""))
        stdout().print(plain(answer.text), soft_wrap=True)
    stdout().print()
    for failure in impression.failures:
        show_line(plain(f"{failure.variant} gave no answer: {failure.error}", "yellow"))
    if impression.pick or len(impression.answers) < 2:
        show_line(plain(f"{impression.id}: {_verdict(impression) or 'one answer'}", "dim"))
    else:
        choices = "|".join([*(answer.label for answer in impression.answers), "tie", "both-bad"])
        show_line(plain(f"Pick with: calibrant arena pick {impression.id} {choices}", "dim"))


def show_pick(impression: ImpressionView) -> None:
    revealed = ", ".join(f"{each.label} was {each.variant}" for each in impression.answers)
    show_line(plain(f"Recorded: {_verdict(impression)}. {revealed}."))


def show_impressions(impressions: Sequence[ImpressionView]) -> None:
    if not impressions:
        show_line(plain("None yet."))
        return
    rows: list[TableRow] = [
        [each.id, moment(each.created_at), _verdict(each), _brief(each.question)]
        for each in impressions
    ]
    show_table([["Impression", "When", "Verdict", "Question"], *rows])


def show_judging(report: "JudgingReport") -> None:
    show_line(
        plain(
            f"Scored {counted(report.judged_count, 'impression')} for ${report.cost_usd or 0:.4f}. "
            f"{report.waiting_count:,} waiting, {report.failed_count:,} failed."
        )
    )
    if report.stop_reason:
        show_line(plain(report.stop_reason, "yellow"))


def show_candidates(listed: "CandidateList") -> None:
    rows: list[TableRow] = [
        [
            each.impression_id,
            f"{each.disagreement:+.2f}",
            f"{each.absolute_disagreement:.2f}",
            f"{each.picked.variant} {each.picked.score:.2f}",
            f"{each.rejected.variant} {each.rejected.score:.2f}",
            _brief(each.question)
            + f" (+{each.duplicate_count:,} alike)" * bool(each.duplicate_count),
        ]
        for each in listed.candidates
    ]
    if rows:
        show_table([["Impression", "Gap", "Absolute", "Picked", "Rejected", "Question"], *rows])
        show_line(plain("A gap above 0: the judge preferred the answer that was rejected.", "dim"))
    else:
        show_line(plain("No candidates. One needs a winner, and the judge's scores."))
    if listed.unjudged_count:
        waiting = counted(listed.unjudged_count, "pick")
        hint = (
            "`calibrant arena judge` scores any that wait, but a scorer skips answers "
            "that lack what it needs, such as contexts."
        )
        show_line(plain(f"No scores to compare: {waiting}. {hint}", "dim"))


def show_promotion(promotion: "Promotion", suite: str) -> None:
    created = sum(test.created for test in promotion.tests)
    known = len(promotion.tests) - created
    earlier = f" It had {known:,} already." if known else ""
    version = f"{suite}, now at version {promotion.suite_version}"
    show_line(plain(f"Added {counted(created, 'test')} to {version}.{earlier}"))
    if created:
        queued = counted(promotion.queued_count, "answer")
        show_line(plain(f"Queued for rating: {queued}."))
        show_line(
            plain("Next, confirm their references: `calibrant arena references SUITE`.", "dim")
        )


def show_candidate_references(tests: Sequence["PromotedCase"]) -> None:
    for test in tests:
        show_heading(test.test_id)
        show_line(plain(question_text(test.question)), indent=2)
        candidate = test.origin.candidate_reference
        show_line(
            plain(f"Candidate: {candidate}" if candidate else "No candidate.", "dim"), indent=2
        )
    closing = "Confirm one with: calibrant arena confirm SUITE TEST [--reference TEXT]"
    show_line(plain(f"\n{closing}" if tests else "No promoted test waits for a reference."))


def show_erasure(erasure: "Erasure") -> None:
    if not erasure.impression_ids:
        show_line(plain("Nothing is stored under that end user's id."))
        return
    impressions = counted(len(erasure.impression_ids), "impression")
    tests, results = counted(erasure.test_count, "test"), counted(erasure.result_count, "result")
    show_line(plain(f"Erased the text of {impressions}, {tests} and {results}."))


def _variants(preset: PresetView) -> str:
    named = (each + " (incumbent)" * (each == preset.incumbent) for each in preset.variants)
    return ", ".join(named) or "none: its answers are logged or imported"


def _verdict(impression: ImpressionView) -> str:
    if pick := impression.pick:
        return f"{pick.winner} won" if pick.winner else pick.outcome.replace("-", " ")
    return f"thumbs {impression.feedback}" if impression.feedback else ""


def _brief(question: Question) -> str:
    """Of a conversation, its last message."""
    return one_line(question_text(question[-1:] if isinstance(question, list) else question), 60)
