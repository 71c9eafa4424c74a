"""Corrections for asking several questions of the same data."""

from collections.abc import Sequence
from typing import NamedTuple

from calibrant.stats.clusters import ALPHA


class Corrected(NamedTuple):
    p_value: float
    alpha: float
    """The level for an interval that leaves out 0 exactly when `p_value` is below 0.05."""


def holm(p_values: Sequence[float]) -> list[Corrected]:
    """Holm's step-down correction: the chance of any false verdict among them stays at 5%."""
    count = len(p_values)
    corrected, running = {}, 0.0
    for rank, index in enumerate(sorted(range(count), key=p_values.__getitem__)):
        running = max(running, min(p_values[index] * (count - rank), 1.0))
        corrected[index] = Corrected(running, ALPHA / (count - rank if running < ALPHA else count))
    return [corrected[index] for index in range(count)]


def bonferroni(p_value: float, count: int) -> Corrected:
    """For one of `count` questions, where the others' p-values are not at hand."""
    return Corrected(min(p_value * count, 1.0), ALPHA / count)
