"""How judges and people agree, in the terminal, the verdict first."""

from collections.abc import Sequence

from calibrant.domain.calibration import AgreementReport, InterRater, JudgeAgreement
from calibrant.domain.record import Interval
from calibrant.features.calibration.score_table import PartReport, TableReport
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.text import one_line
from calibrant.interfaces.cli.console import plain
from calibrant.interfaces.cli.layout import TableRow, show_heading, show_line, show_table

_MAX_DISAGREEMENTS = 5
_MAX_RATERS = 8
_MAX_PARTS_ACROSS = 8
_ID_LIMIT = 100
_TEXT_LIMIT = 200
_HEADLINES = {
    "nominated": ("{} qualifies as the default judge.", "bold green"),
    "provisional": ("{} qualifies as the default judge, provisionally.", "bold green"),
    "none": ("No judge qualifies as the default.", "bold yellow"),
}


def show_table_report(report: TableReport, column: str | None) -> None:
    _show_verdict(report)
    _show_judges(report.rho_per_judge, is_pooled=len(report.by) > 1)
    _show_corrected(report)
    if report.by:
        _show_parts(report.by, [judge.judge for judge in report.rho_per_judge], column or "")
    _show_people(report.inter_rater)
    _show_disagreements(report)
    if report.next_priority:
        show_heading("Rows to rate next")
        offers: list[TableRow] = [
            [one_line(offer.item_id, _ID_LIMIT), offer.reason] for offer in report.next_priority
        ]
        show_table([["Row", "Offer reason"], *offers])
        _show_note("Copy each reason to a column `offer_reason`, so that the scores stay unbiased.")
    _show_next_steps(report)
    if report.notes:
        show_heading("Notes")
        for note in report.notes:
            _show_note(note)


def show_agreement_report(report: AgreementReport) -> None:
    _show_verdict(report)
    if report.rated_count:
        _show_judges(report.rho_per_judge, is_pooled=False)
    _show_corrected(report)
    _show_people(report.inter_rater)
    _show_disagreements(report)
    _show_next_steps(report)


def _show_next_steps(report: AgreementReport) -> None:
    if report.nomination.next_steps:
        show_heading("What to do next")
        for step in report.nomination.next_steps:
            show_line(plain(step), indent=2, lead=plain("-"))


def _show_verdict(report: AgreementReport) -> None:
    verdict = report.nomination
    headline, style = _HEADLINES[verdict.status]
    show_line(plain(headline.format(wording.name(verdict.judge or "")), style))
    show_line(plain(one_line(verdict.reason)))
    show_line(plain(verdict.people))


def _show_judges(judges: Sequence[JudgeAgreement], *, is_pooled: bool) -> None:
    show_heading("Judges against people" + ", over all rows" * is_pooled)
    columns = {
        "Judge": [wording.name(judge.judge) for judge in judges],
        "Rho": ["constant" if j.is_constant else _measure(j.rho, j.interval) for j in judges],
        "Kappa": [_measure(judge.kappa, judge.kappa_interval) for judge in judges],
        "n": [f"{judge.n:,}" for judge in judges],
        "Bias": [wording.NO_NUMBER if j.bias is None else f"{j.bias:+.2f}" for j in judges],
    }
    if any(judge.random_rho.n < judge.n for judge in judges):
        columns["Rho, random rows"] = [_number(judge.random_rho.value) for judge in judges]
    if any(judge.length_leaning.n for judge in judges):
        columns["Long or short"] = list(map(_leaning, judges))
    if any(judge.cost_per_score_usd is not None for judge in judges):
        columns["Cost a score"] = [wording.cost(judge.cost_per_score_usd) for judge in judges]
    show_table(
        [[*columns], *map(list, zip(*columns.values(), strict=True))],
        spare=["Long or short", "Kappa", "Rho, random rows"],
    )
    _show_note("Bias is the judge's mean minus people's, on a scale of 0 to 1.")


def _leaning(judge: JudgeAgreement) -> str:
    value, bounds = judge.length_leaning.value, judge.length_leaning.interval
    if value is None or bounds is None or bounds[0] <= 0 <= bounds[1]:
        return "neither"
    return f"favours {'long' if value > 0 else 'short'} ({value:+.2f})"


def _show_corrected(report: AgreementReport) -> None:
    if not report.corrected:
        return
    first = report.corrected[0]
    if first.n == first.item_count:
        show_heading("People's mean")
        show_line(plain(f"{wording.estimate(first.estimate, first.interval)}. Every row is rated."))
        return
    show_heading(f"What people would give all {first.item_count:,} rows, from {first.n:,} ratings")
    rows: list[TableRow] = [
        [
            wording.name(score.judge),
            wording.score(score.raw),
            wording.estimate(score.estimate, score.interval),
            f"{score.more_ratings_to_halve:,} more ratings"
            + ", with more rows" * score.halving_needs_more_tests,
        ]
        for score in report.corrected
    ]
    show_table([["Judge", "Raw", "Corrected", "To halve the interval"], *rows])


def _show_parts(parts: Sequence[PartReport], judges: Sequence[str], column: str) -> None:
    show_heading(f"Rho by {wording.name(column)}")
    rows: list[TableRow] = [["", *map(wording.name, judges), "People"]]
    for part in parts:
        rhos = {judge.judge: judge.rho for judge in part.rho_per_judge}
        values = [*(rhos.get(judge) for judge in judges), part.inter_rater.rho]
        rows.append([wording.name(part.value), *(wording.score(value) for value in values)])
    is_narrow = len(parts) <= _MAX_PARTS_ACROSS
    show_table(list(map(list, zip(*rows, strict=True))) if is_narrow else rows)

    show_heading(f"Scores by {wording.name(column)}, with the best judge of each")
    rows = [["", "Judge", "Raw", "Corrected", "Qualifies"]]
    for part in parts:
        status = {"nominated": "yes", "none": "no"}.get(part.nomination.status, "provisionally")
        leader = part.recommended_default_judge
        scores = [score for score in part.corrected if leader in (None, score.judge)]
        cells = [wording.NO_NUMBER] * 3
        for best in scores[:1]:
            corrected = wording.estimate(best.estimate, best.interval)
            cells = [wording.name(best.judge), wording.score(best.raw), corrected]
        rows.append([wording.name(part.value), *cells, status])
    show_table(rows)


def _show_people(people: InterRater) -> None:
    if not people.n:
        return
    show_heading("People against each other")
    rows: list[TableRow] = [["Raters", "Rho", "Kappa", "Same score", "n"]]
    for pair in people.pairs[:_MAX_RATERS]:
        rho, kappa = _measure(pair.rho, pair.interval), _measure(pair.kappa, pair.kappa_interval)
        names = " and ".join(map(wording.name, pair.raters))
        rows.append([names, rho, kappa, f"{pair.exact_agreement:.0%}", f"{pair.n:,}"])
    for one in people.against_rest[:_MAX_RATERS] if people.rater_count > 2 else ():
        rho = _measure(one.rho, one.interval)
        rows.append([f"{wording.name(one.rater)} and the rest", rho, "", "", f"{one.n:,}"])
    show_table(rows)
    _show_note(f"Krippendorff's alpha is {_measure(people.alpha, people.alpha_interval)}.")


def _show_disagreements(report: AgreementReport) -> None:
    worst = report.disagreements[:_MAX_DISAGREEMENTS]
    if worst:
        show_heading(f"Where {wording.name(worst[0].judge)} is furthest from people")
    for each in worst:
        scores = f"judge {_number(each.score)}, people {_number(each.human)}  "
        show_line(plain(scores) + plain(one_line(each.item_id, _ID_LIMIT), "dim"), indent=2)
        for label, text in (("question", each.question), ("answer", each.answer)):
            if text is not None:
                shown = plain(one_line(text, _TEXT_LIMIT) or "(empty)")
                show_line(shown, indent=14, lead=plain(f"    {label}", "dim"))


def _show_note(text: str) -> None:
    show_line(plain(one_line(text), "dim"))


def _number(value: float | None) -> str:
    return wording.NO_NUMBER if value is None else f"{value:.2f}"


def _measure(value: float | None, bounds: Interval | None) -> str:
    if value is None or bounds is None:
        return wording.NO_NUMBER
    return f"{value:.2f} ({bounds[0]:.2f} to {bounds[1]:.2f})"
