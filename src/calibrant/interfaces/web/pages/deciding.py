"""A preset's leaderboard, graduating a release, and the changes made."""

from dataclasses import replace
from math import ceil, floor
from typing import Any

from fastapi import Response

from calibrant.domain.leaderboard import Leaderboard
from calibrant.domain.run import UNDER_WAY
from calibrant.errors import InputError
from calibrant.features.arena import wording as words
from calibrant.features.reports.formats.charts import Axis
from calibrant.interfaces.web import choices
from calibrant.interfaces.web.navigation import url
from calibrant.interfaces.web.page import Menu, Tab, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import deciding
from calibrant.operations.arena import get_arena_preset, list_arena_presets
from calibrant.operations.runs import list_runs

_ICON = "M3 20h18M5 20v-7h4.5M9.5 20V5h5v15M14.5 10H19v10"
_AXIS_STEP = 50


@page("GET /leaderboards", "viewer", menu=Menu("Improve", "Leaderboards", 25, _ICON))
def leaderboards(visit: Visit) -> Response:
    listed = list_arena_presets(visit.caller, **visit.fields("start"))
    if len(listed.presets) == 1 and not visit.text("start"):
        return visit.redirect(url("leaderboards", listed.presets[0].id))
    return visit.render("leaderboards/list.html", listed=listed)


@page("GET /leaderboards/{preset}", "viewer", tab=Tab("Leaderboard", 10))
def leaderboard(visit: Visit, preset: str) -> Response:
    board = deciding.get_arena_leaderboard(visit.caller, preset=preset)
    savings = deciding.get_arena_savings(visit.caller, preset=preset)
    return _render(
        visit,
        "leaderboards/leaderboard.html",
        preset,
        board=board,
        axis=_axis(board),
        savings=savings,
    )


@page("GET /leaderboards/{preset}/graduation", "viewer", tab=Tab("Graduation", 20), is_slow=True)
def graduation(visit: Visit, preset: str) -> Response:
    return _graduation(visit, preset, found=None)


@page("POST /leaderboards/{preset}/graduation", "editor", is_slow=True)
def graduate(visit: Visit, preset: str) -> Response:
    fields = visit.fields("suite", "release", "mode", "allow_uncalibrated")
    found = deciding.graduate_to_arena(visit.caller, preset=preset, **fields)
    if found.applied:
        return visit.redirect(url("leaderboards", preset, "changes"), words.verdict(found))
    return _graduation(replace(visit, page=graduation), preset, found=found)  # Its tab stays lit.


@page("POST /leaderboards/{preset}/run", "editor", is_slow=True)
def run_variants(visit: Visit, preset: str) -> Response:
    deciding.arena_run(visit.caller, preset=preset, **visit.fields("suite", "max_cost_usd"))
    return visit.redirect(url("leaderboards", preset, "graduation", suite=visit.text("suite")))


@page("GET /leaderboards/{preset}/changes", "viewer", tab=Tab("Changes", 30))
def changes(visit: Visit, preset: str) -> Response:
    listed = deciding.list_arena_changes(visit.caller, preset=preset, **visit.fields("start"))
    standing = (each for each in listed.changes if not (each.undoes or each.undone_at))
    return _render(
        visit, "leaderboards/changes.html", preset, listed=listed, latest=next(standing, None)
    )


@page("POST /leaderboards/{preset}/rollback", "editor")
def roll_back(visit: Visit, preset: str) -> Response:
    change = deciding.roll_back_arena_preset(visit.caller, preset=preset, **visit.fields("change"))
    notice = f"Rolled back. The incumbent is {change.incumbent_after}."
    return visit.redirect(url("leaderboards", preset, "changes"), notice)


def _graduation(visit: Visit, preset: str, **values: Any) -> Response:
    caller = visit.caller
    arena = get_arena_preset(caller, preset=preset)
    suites = choices.suite_names(visit)
    suite = visit.text("suite") or arena.suite or next(iter(suites), None)
    estimate = problem = None
    runs = list_runs(caller, suite=suite, limit=max(len(arena.variants), 2)).runs if suite else []
    is_live = any(run.status in UNDER_WAY for run in runs)
    if suite and not is_live:
        try:
            estimate = deciding.estimate_arena_run(caller, suite=suite, preset=preset)
        except InputError as error:
            problem = error.message
    releases = choices.releases(visit, arena.variants)
    return visit.render(
        "leaderboards/graduation.html",
        preset=arena,
        words=words,
        suites=suites,
        suite=suite,
        runs=runs,
        is_live=is_live,
        estimate=estimate,
        problem=problem,
        candidates={"": "The best of the last run"}
        | {each: each for each in releases if each != arena.incumbent},
        **values,
    )


def _render(visit: Visit, template: str, preset: str, **values: Any) -> Response:
    found = get_arena_preset(visit.caller, preset=preset)
    return visit.render(template, preset=found, words=words, **values)


def _axis(board: Leaderboard) -> Axis:
    """Round ends that hold every interval."""
    ends = [end / _AXIS_STEP for each in board.ranking for end in each.interval]
    return Axis(floor(min(ends, default=0)) * _AXIS_STEP, ceil(max(ends, default=1)) * _AXIS_STEP)
