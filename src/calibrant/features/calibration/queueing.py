"""Putting results at the front of what raters are offered."""

from collections.abc import Iterable

from calibrant.features.calibration.answers import ResultFinder
from calibrant.store.calibration.ratings import Ratings
from calibrant.store.workspaces import Workspace


def queue_results(workspace: Workspace, result_ids: Iterable[str], reason: str) -> None:
    """Each stays there, for its suite's raters, until somebody has rated it."""
    Ratings(workspace).queue(list(map(ResultFinder(workspace).place, result_ids)), reason)
