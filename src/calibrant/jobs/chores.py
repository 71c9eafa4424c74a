"""Small duties that every worker repeats. Each must be safe to run in several workers at once."""

from collections.abc import Callable
from typing import NamedTuple

from calibrant.features.arena.changes import announce_changes
from calibrant.features.calibration.nominating import refresh_all_default_judges
from calibrant.features.reports.announcing import announce_runs
from calibrant.features.workspaces.delivering import forget_old_deliveries, start_deliveries
from calibrant.jobs.arena import judge_waiting_impressions
from calibrant.jobs.leftovers import tend_leftovers
from calibrant.store.database import Database


class Chore(NamedTuple):
    do: Callable[[Database], object]
    every_seconds: float


CHORES: list[Chore] = [
    Chore(announce_runs, 1),
    Chore(announce_changes, 10),
    Chore(tend_leftovers, 1),
    Chore(start_deliveries, 1),
    Chore(judge_waiting_impressions, 2),
    Chore(refresh_all_default_judges, 30),
    Chore(forget_old_deliveries, 3600),
]
