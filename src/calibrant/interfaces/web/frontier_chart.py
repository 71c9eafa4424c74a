"""Where a search's trials lie in a drawing of score against cost."""

from math import ceil, floor, log10
from typing import NamedTuple

from calibrant.features.autorag.frontier import cost_of
from calibrant.features.autorag.records import Search, TrialSummary

LEFT, RIGHT, TOP, BOTTOM = 48, 780, 16, 290


class Dot(NamedTuple):
    x: float
    y: float
    trial: TrialSummary


class FrontierChart:
    def __init__(self, search: Search) -> None:
        trials = [each for each in search.trials if each.score is not None]
        costs = [cost_of(each, search.cost_measure) for each in trials]
        scores = [each.score or 0 for each in trials]
        self._costs = _ticks(0, max(costs, default=0) or 1)
        high = max(scores, default=0) or 1
        self._scores = _ticks(max(min([*scores, high - 0.1]), 0), high)
        self.dots = [
            Dot(self._x(cost), self._y(score), trial)
            for trial, cost, score in zip(trials, costs, scores, strict=True)
        ]
        self.cost_ticks = [(self._x(each), f"{each:,.10g}") for each in self._costs]
        self.score_ticks = [(self._y(each), f"{each:.2f}") for each in self._scores]
        steps = sorted((dot.x, dot.y) for dot in self.dots if dot.trial.is_on_frontier)
        self.line = "".join(f"H{x}V{y}" if at else f"M{x} {y}" for at, (x, y) in enumerate(steps))

    def _x(self, cost: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * cost / self._costs[-1], 1)

    def _y(self, score: float) -> float:
        low, high = self._scores[0], self._scores[-1]
        return round(BOTTOM - (BOTTOM - TOP) * (score - low) / (high - low), 1)


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers, from at most `low` to at least `high`."""
    unit = 10.0 ** floor(log10((high - low) / 5))
    step = next(unit * each for each in (1, 2, 5, 10) if (high - low) / (unit * each) <= 7)
    return [at * step for at in range(floor(low / step + 1e-9), ceil(high / step - 1e-9) + 1)]
