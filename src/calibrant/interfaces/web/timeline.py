"""Where runs fall on the chart of a suite's history. Places are percentages, from the top left."""

from collections.abc import Sequence
from datetime import timedelta
from math import ceil, floor
from typing import NamedTuple

from calibrant.domain.findings import RunSummary
from calibrant.domain.run import WHOLE, grading_of

_MOST_DATES = 4
_WIDEST_DODGE = 2.0


class Mark(NamedTuple):
    run: RunSummary
    x: str
    series: int
    before: "Mark | None"
    """The same system's last."""

    @property
    def is_like_before(self) -> bool:
        """With another number of tests or other grading, a step says little of the system."""
        if self.before is None:
            return False
        old, new = self.before.run, self.run
        return old.test_count == new.test_count and grading_of(old) == grading_of(new)


class Timeline:
    def __init__(self, oldest_first: Sequence[RunSummary]) -> None:
        runs = [run for run in oldest_first if run.status in WHOLE and run.score is not None]
        self.systems = list(dict.fromkeys(run.system for run in runs))
        ends = [end for run in runs for end in run.interval or (run.score or 0,)]
        self._low = min(floor(min(ends, default=0) * 10), 9)
        self._high = max(ceil(max(ends, default=1) * 10), self._low + 1)
        self.ticks = [tenth / 10 for tenth in range(self._low, self._high + 1)]

        # Runs come in bursts, so they stand in order, a new column whenever a system comes again.
        columns: list[list[RunSummary]] = []
        for run in runs:
            if not columns or any(run.system == each.system for each in columns[-1]):
                columns.append([])
            columns[-1].append(run)
        self.marks: list[Mark] = []
        self.dates: list[tuple[str, str]] = []
        is_brief = bool(runs) and runs[-1].created_at - runs[0].created_at < timedelta(days=1)
        pattern = "%H:%M UTC" if is_brief else "%d %b"
        last: dict[str, Mark] = {}
        for number, column in enumerate(columns):
            width = 100 / len(columns)
            middle, dodge = (number + 0.5) * width, min(_WIDEST_DODGE, width / (len(column) + 1))
            for place, run in enumerate(column):
                x = f"{middle + (place - (len(column) - 1) / 2) * dodge:.2f}%"
                series = self.systems.index(run.system)
                last[run.system] = Mark(run, x, series, last.get(run.system))
                self.marks.append(last[run.system])
            if number % ceil(len(columns) / _MOST_DATES) == 0:
                self.dates.append((f"{middle:.2f}%", column[0].created_at.strftime(pattern)))

    def y(self, score: float) -> str:
        return f"{(self._high - score * 10) / (self._high - self._low):.2%}"
