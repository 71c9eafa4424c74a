"""Summaries, comparisons and gate verdicts in the terminal, the verdict first."""

from collections.abc import Sequence

from rich.text import Text

from calibrant.domain.findings import (
    Change,
    Comparison,
    Difference,
    Failure,
    GateVerdict,
    RunSummary,
    Suggestion,
)
from calibrant.domain.result import Diagnosis
from calibrant.features.reports.formats import diagnoses, wording
from calibrant.features.reports.formats.overview import Headline, Overview, Part
from calibrant.features.reports.formats.text import one_line
from calibrant.interfaces.cli.console import plain, stdout
from calibrant.interfaces.cli.layout import (
    TableRow,
    fits,
    interval_bar,
    show_heading,
    show_line,
    show_table,
)

_MAX_EXAMPLES = 3
_MAX_REGRESSIONS = 5
_MAX_PARTS = 8
_MAX_CAUSES = 3
_MAX_DIAGNOSED = 3
_MAX_DOCUMENTS = 5
_MAX_REASONS = 2
_TEXT_LIMIT = 140
_REASON_LIMIT = 210
_BAR_WIDTH = 16

# Style, mark, and the mark where the encoding is not Unicode.
_TONES = {
    "good": ("green", "✓", "+"),
    "bad": ("red", "✗", "x"),
    "warning": ("yellow", "!", "!"),
    "neutral": ("", "•", "*"),
}
_VERDICT_STYLES = {"better": "green", "worse": "red", "inconclusive": "dim"}


def show_runs(
    summaries: Sequence[RunSummary],
    comparisons: Sequence[Comparison],
    gates: Sequence[GateVerdict],
) -> None:
    overview = Overview(summaries, comparisons, gates)
    for headline in overview.headlines():
        _show_headline(headline)
    if not summaries:
        return
    _show_scores(overview)
    _show_left_out(overview)
    if len(overview.comparisons) > 1 or len(summaries) > 2:
        _show_differences(
            "Paired comparison", [(" vs ".join(overview.sides(c)), c) for c in overview.comparisons]
        )
        for note in overview.shared_caveats():
            show_line(plain(one_line(note), "dim"))
    _show_parts("Scorer", overview.by_scorer(), overview)
    _show_parts("Tag", overview.by_tag(), overview)
    _show_diagnoses(overview)
    for run in overview.ranked:
        show_suggestions(overview.names[run.id], run.suggestions)
    regressions: list[Change] = []
    if len(overview.comparisons) == 1:
        regressions = overview.comparisons[0].regressions[: _MAX_EXAMPLES - 1]
        _show_regressions(overview, overview.comparisons[0], regressions)
    _show_worst(overview, already_shown={change.test_id for change in regressions})
    _show_ids(overview.ranked)


def show_comparison(comparison: Comparison) -> None:
    overview = Overview([], [comparison], [])
    disclosure = comparison.disclosure
    _show_headline(overview.conclusion(comparison))
    stdout().print()
    sides: list[TableRow] = [
        [letter, wording.name(side.system), wording.score(side.score), side.run_id]
        for letter, side in (("A", disclosure.a), ("B", disclosure.b))
    ]
    show_table([["", "System", "Paired score", "Run"], *sides])
    notes = overview.caveats(comparison)
    if disclosure.judges:
        notes.append(f"Judged by {', '.join(disclosure.judges)}.")
    if notes:
        show_heading("Before you quote this")
        for note in notes:
            show_line(plain(one_line(note)), indent=2)
    if len(comparison.by_scorer) > 1:
        _show_differences("Scorer", wording.most_telling(comparison.by_scorer))
    _show_differences("Tag", wording.most_telling(comparison.by_tag))
    _show_regressions(overview, comparison, comparison.regressions[:_MAX_REGRESSIONS])


def show_suggestions(name: str, suggestions: Sequence[Suggestion]) -> None:
    if suggestions:
        show_heading(f"Suggested fixes for {name} (by a model; untested)")
    for number, suggestion in enumerate(suggestions, 1):
        line = plain(f"{suggestion.fix} ") + plain(one_line(diagnoses.grounds(suggestion)), "dim")
        show_line(line, indent=5, lead=plain(f"  {number}.", "bold"))


def _show_headline(headline: Headline) -> None:
    style, mark, ascii_mark = _TONES[headline.tone]
    lead = plain(ascii_mark if stdout().options.ascii_only else mark, style)
    show_line(plain(headline.sentence, f"bold {style}"), indent=2, lead=lead)
    for detail in headline.details:
        show_line(plain(one_line(detail)), indent=2)


def _show_scores(overview: Overview) -> None:
    stdout().print()
    show_line(plain(wording.scope(overview.ranked), "dim"))
    rows: list[TableRow] = [["System", "Score", "95% interval", "Passed", "Cost"]]
    for rank, run in enumerate(overview.ranked, 1):
        place = f"{rank}. " if len(overview.ranked) > 1 else ""
        rows.append(
            [
                place + overview.names[run.id],
                plain(wording.score(run.score), "bold"),
                wording.interval(run.interval),
                wording.passed(run),
                wording.cost(run.cost_usd),
            ]
        )
    if any(run.corrected for run in overview.ranked):
        cells = (wording.corrected(run.corrected) for run in overview.ranked)
        for row, cell in zip(rows, ["Corrected", *cells], strict=True):
            row.insert(3, cell)
    if leads := overview.leads():
        for row, lead in zip(rows, ["Clearly ahead of", *leads], strict=True):
            row.append(lead)
    bars: TableRow = ["0".ljust(_BAR_WIDTH - 1) + "1", *map(_bar, overview.ranked)]
    drawn = [[*row[:3], bar, *row[3:]] for row, bar in zip(rows, bars, strict=True)]
    show_table(drawn if fits(drawn) else rows)


def _bar(run: RunSummary) -> Text:
    """The score and its interval on a line from 0 to 1."""
    if run.score is None:
        return Text()
    return interval_bar(run.score, run.interval or (run.score, run.score), _BAR_WIDTH)


def _show_left_out(overview: Overview) -> None:
    notes = [(run, note) for run in overview.ranked if (note := wording.coverage(run))]
    unread = overview.unread()
    if notes or unread:
        show_heading("Beside the score")
    for run, note in notes:
        show_line(plain(f"{overview.names[run.id]}: {note}"), indent=2)
        for cause in run.causes[: _MAX_CAUSES if len(notes) <= 2 else 1]:
            show_line(plain(wording.cause(cause), "dim"), indent=4)
    if advice := overview.retry_advice():
        show_line(plain(advice), indent=2)
    for sentence, documents in unread:
        show_line(plain(sentence), indent=2)
        for document in documents[:_MAX_DOCUMENTS]:
            show_line(plain(document, "dim"), indent=4)
        _show_remainder(len(documents) - _MAX_DOCUMENTS, indent=4)


def _show_ids(runs: Sequence[RunSummary]) -> None:
    header: TableRow = ["Run", "System", "Release" if any(run.release for run in runs) else ""]
    rows: list[TableRow] = [[run.id, wording.name(run.system), run.release or ""] for run in runs]
    stdout().print()
    show_table([header, *rows])


def _show_diagnoses(overview: Overview) -> None:
    runs = overview.diagnosed()
    for run in runs[:_MAX_DIAGNOSED]:
        failures = f"{diagnoses.failed_count(run):,} of {run.scored_count:,}"
        show_heading(f"Why {overview.names[run.id]} failed ({failures})")
        totals = diagnoses.totals(run)
        digits = max(len(f"{total.number:,}") for total in totals)
        for total in totals:
            line = plain(f"{total.label}. ") + plain(total.suggestion, "dim")
            show_line(line, indent=digits + 4, lead=plain(f"  {total.number:>{digits},}", "bold"))
    _show_remainder(len(runs) - _MAX_DIAGNOSED)


def _show_parts(title: str, parts: Sequence[Part], overview: Overview) -> None:
    """One column for each run, with intervals for as long as they fit."""
    if not parts:
        return
    names = [overview.names[run.id] for run in overview.ranked]
    ranks = [f"#{rank}" for rank in range(1, len(names) + 1)]

    def table(columns: list[str], *, intervals: bool) -> list[TableRow]:
        rows: list[TableRow] = [[title, *columns]]
        for part in parts[:_MAX_PARTS]:
            cells = (
                wording.estimate(cell.score, cell.interval if intervals else None) if cell else ""
                for cell in part.cells
            )
            rows.append([part.name, *cells])
        return rows

    choices = [table(names, intervals=True), table(names, intervals=False)]
    stdout().print()
    show_table(next(filter(fits, choices), table(ranks, intervals=False)))
    _show_remainder(len(parts) - _MAX_PARTS)


def _show_differences(title: str, differences: Sequence[tuple[str, Difference]]) -> None:
    if not differences:
        return
    rows: list[TableRow] = [[title, "Difference (95% interval)", "Pairs", "Verdict"]]
    for name, part in differences[:_MAX_PARTS]:
        verdict = plain(part.verdict, _VERDICT_STYLES[part.verdict])
        rows.append([name, wording.gap(part), f"{part.pair_count:,}", verdict])
    stdout().print()
    show_table(rows)
    _show_remainder(len(differences) - _MAX_PARTS)


def _show_regressions(overview: Overview, comparison: Comparison, shown: list[Change]) -> None:
    if not shown:
        return
    a, b = overview.sides(comparison)
    show_heading(f"Where {a} fell below {b} ({len(shown)} of {comparison.regressed_count:,})")
    for change in shown:
        scores = f"{wording.score(change.score_b)} -> {wording.score(change.score_a)}"
        _show_example(
            change.test_id,
            scores,
            change.question,
            [("was", change.answer_b), ("now", change.answer_a)],
            change.reasons,
            change.diagnosis,
        )


def _show_worst(overview: Overview, already_shown: set[str]) -> None:
    run = overview.run_to_fix()
    if run is None:
        return
    failures: dict[str, Failure] = {}
    for failure in run.worst:
        if failure.test_id not in already_shown:
            failures.setdefault(failure.test_id, failure)
    if failures:
        title = "Worst other failures" if already_shown else "Worst failures"
        show_heading(f"{title} of {overview.names[run.id]}")
    for failure in list(failures.values())[: _MAX_EXAMPLES - len(already_shown)]:
        _show_example(
            failure.test_id,
            "no score" if failure.score is None else wording.score(failure.score),
            failure.question,
            [("expected", " | ".join(failure.references) or None), ("answer", failure.answer)],
            failure.reasons,
            failure.diagnosis,
        )


def _show_example(
    test_id: str,
    score: str,
    question: str,
    texts: Sequence[tuple[str, str | None]],
    reasons: Sequence[str],
    diagnosis: Diagnosis | None,
) -> None:
    title = plain(one_line(question, _TEXT_LIMIT)) + plain(f"  [{wording.name(test_id)}]", "dim")
    show_line(title, indent=len(score) + 4, lead=plain(f"  {score}", "red"))
    lines = [(label, one_line(text, _TEXT_LIMIT)) for label, text in texts if text is not None]
    lines += [("why", one_line(reason, _REASON_LIMIT)) for reason in reasons[:_MAX_REASONS]]
    if diagnosis:
        lines.append(("cause", one_line(diagnosis.explanation, _REASON_LIMIT)))
    for label, text in lines:
        show_line(plain(text or "(empty)"), indent=14, lead=plain(f"    {label}", "dim"))


def _show_remainder(number: int, indent: int = 0) -> None:
    if number > 0:
        show_line(plain(f"and {number:,} more in the report", "dim"), indent=indent)
