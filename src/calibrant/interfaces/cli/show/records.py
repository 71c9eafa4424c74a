"""Runs, results, suites and estimates in the terminal."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING

from rich.text import Text

from calibrant.domain.case import Case, question_text
from calibrant.domain.findings import RunSummary
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.text import one_line
from calibrant.features.runs.result_view import ResultView
from calibrant.features.suites.view import SuiteView
from calibrant.interfaces.cli.console import plain, stdout
from calibrant.interfaces.cli.layout import TableRow, moment, show_line, show_table

if TYPE_CHECKING:
    from calibrant.features.runs.estimate import Estimate
    from calibrant.scorers.registry import ScorerDescription

_TEXT_LIMIT = 400
_CELL_LIMIT = 48


def show_run_list(runs: Sequence[RunSummary]) -> None:
    if not runs:
        show_line(plain("No runs yet. `calibrant run SUITE` or `grade FILE` makes one."))
        return
    rows: list[TableRow] = [
        [
            run.id,
            moment(run.created_at),
            wording.name(run.suite),
            wording.name(run.system),
            wording.estimate(run.score, run.interval),
            wording.scored(run),
            run.status + (" (re-scored)" if run.rescored_from else ""),
        ]
        for run in runs
    ]
    show_table(
        [["Run", "Started", "Suite", "System", "Score (95%)", "Scored", "Status"], *rows],
        spare=["Scored", "Started", "Suite"],
    )


def show_results(views: Iterator[ResultView], limit: int) -> None:
    shown = list(islice(views, limit))
    for view in shown:
        _show_result(view)
    if not shown:
        show_line(plain("No result is of that kind."))
    elif next(views, None):
        show_line(plain("There are more: raise --limit, or use --json or `report`.", "dim"))


def show_estimate(estimate: "Estimate") -> None:
    batch_cost = estimate.batch_cost_usd
    _show_fields(
        {
            "Systems": ", ".join(estimate.systems),
            "Tests": f"{estimate.test_count:,}",
            "Calls": f"{estimate.target_calls:,} to systems, {estimate.judge_calls:,} to judges",
            "Likely cost": wording.cost(estimate.total_cost_usd),
            **({} if batch_cost is None else {"By batch": wording.cost(batch_cost)}),
            "At worst": wording.cost(estimate.max_cost_usd),
            "Time": f"about {timedelta(seconds=round(estimate.latency_seconds))}",
        }
    )
    for note in estimate.notes:
        show_line(plain(note, "dim"))


def show_suite_list(suites: Sequence[SuiteView]) -> None:
    if not suites:
        show_line(plain("No suites yet. Running or importing a suite file stores it."))
        return
    rows: list[TableRow] = [
        [suite.name, str(suite.version), f"{suite.test_count:,}", moment(suite.created_at)]
        for suite in suites
    ]
    show_table([["Suite", "Version", "Tests", "Changed"], *rows])


def show_suite(suite: SuiteView, tests: Sequence[Case]) -> None:
    spec = suite.spec
    _show_fields(
        {
            "Suite": f"{suite.name}, version {suite.version} ({suite.id})",
            "Description": spec.description,
            "Systems": ", ".join(f"{name} ({s.type})" for name, s in spec.systems.items()),
            "Scorers": ", ".join(f"{s.reported_key} x{s.weight:g}" for s in spec.scorers)
            or "the defaults",
            "Judge": spec.judge
            or (spec.fallback_judge and f"{spec.fallback_judge}, unless another is nominated"),
            "Threshold": f"{spec.threshold:g}",
            "Tests": f"{suite.test_count:,}",
        }
    )
    if tests:
        cells = ((t.id, question_text(t.question), " | ".join(t.references)) for t in tests)
        rows: list[TableRow] = [[one_line(c, _CELL_LIMIT) for c in row] for row in cells]
        stdout().print()
        show_table([["Id", "Question", "References"], *rows])


def show_scorers(scorers: Sequence["ScorerDescription"]) -> None:
    for scorer in scorers:
        show_line(plain(scorer.type + (" (needs a judge)" if scorer.needs_judge else ""), "bold"))
        options = f" Options: {', '.join(scorer.options)}." if scorer.options else ""
        show_line(plain(scorer.summary + options), indent=2)


def _show_result(view: ResultView) -> None:
    if view.passed is None:
        outcome = plain(view.status, "yellow")
    else:
        word, style = ("passed", "green") if view.passed else ("failed", "red")
        outcome = plain(f"{word} {wording.score(view.score)}", style)
    repeat = f", repeat {view.repeat + 1}" if view.repeat else ""
    show_line(Text("  ").join([outcome, plain(f"[{wording.name(view.test_id)}{repeat}]", "dim")]))
    lines = [
        ("question", question_text(view.question)),
        ("expected", " | ".join(view.references) or None),
        ("answer", view.answer),
        ("error", view.error),
        ("cause", view.diagnosis.explanation if view.diagnosis else None),
    ]
    for key, score in view.scores.items():
        grade = score.status if score.score is None else wording.score(score.score)
        lines.append(("score", f"{key} {grade}: {score.reasoning}"))
    for label, text in lines:
        if text is not None:
            body = plain(one_line(text, _TEXT_LIMIT) or "(empty)")
            show_line(body, indent=12, lead=plain(f"  {label}", "dim"))
    stdout().print()


def _show_fields(fields: dict[str, str | None]) -> None:
    for label, text in fields.items():
        if text:
            show_line(plain(one_line(text)), indent=13, lead=plain(label, "dim"))
