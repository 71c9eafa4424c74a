"""Judges against people, corrected scores, and what raters said about tests."""

from collections import Counter
from math import sqrt
from typing import NamedTuple

from fastapi import Response

from calibrant.domain.calibration import FEWEST_TO_NOMINATE, RHO_TO_NOMINATE
from calibrant.domain.findings import RunSummary
from calibrant.domain.improvement import HEADLINES
from calibrant.domain.rating import Feedback
from calibrant.domain.run import UNDER_WAY
from calibrant.features.calibration.evidence import ScorerAgreement
from calibrant.features.calibration.improving.brief import KIND
from calibrant.features.calibration.improving.view import JudgeImprovement
from calibrant.features.workspaces.caller import Caller
from calibrant.interfaces.web import choices
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import calibration
from calibrant.operations.evaluating import add_judges, rescore_run
from calibrant.operations.improving import get_judge_improvement
from calibrant.operations.paging import all_pages
from calibrant.operations.runs import list_runs
from calibrant.operations.tasks import list_tasks
from calibrant.scorers.judged.catalogue import JUDGED_SCORERS

_ICON = "M4 4v16h16M7.5 16.5l11-11M9 9.5h.01M15.5 14.5h.01M12.5 6.5h.01"
_ATTEMPTS_LOOKED_AT = 20
_REMARKS_SHOWN = 25
_LARGEST_RADIUS = 17


class Bubble(NamedTuple):
    """The answers to which people and a judge gave about the same pair of scores."""

    human: float
    judge: float
    number: int
    radius: float


@page("GET /calibration", "viewer", menu=Menu("Calibrate", "Calibration", 20, _ICON), is_slow=True)
def overview(visit: Visit) -> Response:
    caller = visit.caller
    runs = list_runs(caller, limit=choices.LATEST_RUNS).runs
    stored = choices.suite_names(visit)
    suites = {run.suite_id or run.suite: run.suite for run in runs} | stored
    suite = visit.text("suite_id") or next(iter(suites), None)
    report = calibration.get_calibration_report(caller, suite=suite) if suite else None
    scorers = {each.scorer_key: each for each in report.scorers} if report else {}
    agreement = scorers.get(visit.text("scorer_key")) or next(iter(scorers.values()), None)
    suite_id = suite if suite in stored else None
    feedback, has_more_feedback = _open_feedback(visit, suite_id)
    return visit.render(
        "calibration/overview.html",
        suites=suites,
        suite=suite,
        report=report,
        agreement=agreement,
        rescorings=_rescorings_to_mention(runs, suite),
        bar=RHO_TO_NOMINATE,
        bubbles=_bubbles,
        feedback=feedback,
        has_more_feedback=has_more_feedback,
        can_improve=visit.may("editor")
        and report
        and agreement
        and _can_improve(report, agreement),
        judged_runs=_judged_runs(report, agreement) if report and agreement else [],
        attempts=_attempts(caller, suite_id, agreement) if agreement else [],
        is_stored=suite_id is not None,
        headlines=HEADLINES,
    )


@page("POST /calibration/feedback", "editor")
def settle_feedback(visit: Visit) -> Response:
    ids = visit.texts("ids")
    if visit.text("decision") == "accept":
        settled = calibration.accept_test_feedback(visit.caller, ids=ids)
        said = f"Taken into version {settled.feedback[0].suite_version} of the suite."
    else:
        settled, said = calibration.dismiss_test_feedback(visit.caller, ids=ids), "Dismissed."
    back = url("calibration", **visit.fields("suite_id", "scorer_key"))
    return visit.redirect(back, " ".join([said, *settled.notices]))


@page("POST /calibration/judges", "editor", is_slow=True)
def try_judge(visit: Visit) -> Response:
    judge, fields = visit.text("judge"), visit.fields("scorer_key", "max_cost_usd")
    for run in visit.texts("runs"):
        add_judges(visit.caller, run=run, judges=[judge], **fields)
    back = url("calibration", **visit.fields("suite_id", "scorer_key"))
    return visit.redirect(back, f"Asked {judge} to score the answers.")


@page("POST /calibration/rescore", "editor", is_slow=True)
def rescore(visit: Visit) -> Response:
    """After a rubric has changed, no judge is measured until it has scored under the new one."""
    fields = {"suite": visit.text("suite_id")} | visit.fields("max_cost_usd")
    for run in visit.texts("runs"):
        rescore_run(visit.caller, run=run, **fields)
    return visit.redirect("/runs", "The stored answers are scored again, in new runs.")


def _open_feedback(visit: Visit, suite_id: str | None) -> tuple[list[Feedback], bool]:
    """The oldest, and whether more are waiting. Settling these brings up the next."""
    listing, caller = calibration.list_test_feedback, visit.caller
    if suite_id:
        found = listing(caller, suite_id=suite_id, status="open", limit=_REMARKS_SHOWN + 1).feedback
    else:  # Remarks on graded tables belong to no suite, so they cannot be asked for alone.
        every = all_pages(listing, caller, status="open").feedback
        found = [each for each in every if each.suite_id is None]
    return found[:_REMARKS_SHOWN], len(found) > _REMARKS_SHOWN


def _rescorings_to_mention(runs: list[RunSummary], suite: str | None) -> list[RunSummary]:
    """Those that are under way or, if it scored less than half, the suite's newest."""
    own = [run for run in runs if (run.suite_id or run.suite) == suite]
    under_way = [run for run in own if run.status in UNDER_WAY]
    fruitless = [run for run in own[:1] if 2 * run.scored_count < run.result_count]
    return [run for run in under_way or fruitless if run.rescored_from]


def _judged_runs(report: calibration.CalibrationReport, agreement: ScorerAgreement) -> list[str]:
    key = agreement.scorer_key
    return [run.id for run in report.runs if any(s.key == key and s.judge for s in run.scorers)]


def _can_improve(report: calibration.CalibrationReport, agreement: ScorerAgreement) -> bool:
    return agreement.rated_count >= FEWEST_TO_NOMINATE and any(
        info.key == agreement.scorer_key and info.type in JUDGED_SCORERS
        for run in report.runs
        for info in run.scorers
    )


def _attempts(
    caller: Caller, suite_id: str | None, agreement: ScorerAgreement
) -> list[JudgeImprovement]:
    tasks = list_tasks(caller, kind=KIND, suite=suite_id, limit=_ATTEMPTS_LOOKED_AT).tasks
    found = (
        get_judge_improvement(caller, improvement=t.id) for t in tasks if t.suite_id == suite_id
    )
    return [each for each in found if each.scorer_key == agreement.scorer_key]


def _bubbles(agreement: ScorerAgreement, judge: str) -> list[Bubble]:
    """Largest first, so that none hides another. The area is in proportion to the number."""
    pairs = ((each.human, each.judges[judge]) for each in agreement.points if judge in each.judges)
    counts = Counter((round(human * 20) / 20, round(score * 20) / 20) for human, score in pairs)
    most = max([12, *counts.values()])
    return [
        Bubble(human, score, number, max(2.5, round(_LARGEST_RADIUS * sqrt(number / most), 1)))
        for (human, score), number in counts.most_common()
    ]
