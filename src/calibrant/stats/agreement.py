"""Agreement between two sets of scores, or among raters, with intervals that respect groups.

Each statistic is written as a function of weights on the rows. Its interval then comes from one
jackknife, which sets the weights of each group to 0 in turn. This module loads NumPy.
"""

from collections.abc import Callable, Hashable, Sequence
from math import atanh, sqrt, tanh

import numpy as np
from numpy.typing import NDArray

from calibrant.stats.clusters import ALPHA
from calibrant.stats.distributions import t_critical, t_p_value
from calibrant.stats.inputs import ROUNDING
from calibrant.stats.mean import Estimate
from calibrant.stats.paired import PairedEstimate

Vector = NDArray[np.float64]
Statistic = Callable[[Vector], float | None]
Groups = Sequence[Hashable] | None

_FEWEST_BLOCKS, _MOST_BLOCKS = 30, 100
_ROWS_TO_VISIT = 1_000_000
"""Groups are dealt into fewer blocks as rows grow, so that the jackknife's time stays linear."""


def spearman(a: Sequence[float], b: Sequence[float], groups: Groups = None) -> Estimate | None:
    """Pearson's correlation of mid-ranks. None if either side is constant."""
    return _with_interval(_rho_of(a, b), len(a), groups)


def rho_gain(
    before: Sequence[float], after: Sequence[float], human: Sequence[float], groups: Groups = None
) -> PairedEstimate:
    """How much better `after` orders the rows as `human` does. A constant judge counts as 0."""
    old, new = _rho_of(before, human), _rho_of(after, human)

    def gain(weights: Vector) -> float:
        return (new(weights) or 0.0) - (old(weights) or 0.0)

    count = len(human)
    value, blocks = gain(np.ones(count)), _blocks(count, groups)
    freedom = int(blocks.max())
    if not freedom:
        return PairedEstimate(value, -2.0, 2.0, 1.0)
    # The floor is about what one more row could change, however alike the others are.
    error = sqrt(max(_jackknife_variance(gain, blocks), 1 / count**2))
    margin = t_critical(ALPHA, freedom) * error
    return PairedEstimate(value, value - margin, value + margin, t_p_value(value / error, freedom))


def _rho_of(a: Sequence[float], b: Sequence[float]) -> Statistic:
    codes = [np.unique(np.round(side, 10), return_inverse=True)[1] for side in (a, b)]

    def rho(weights: Vector) -> float | None:
        ranks, squares = [], []
        for code in codes:
            counts = np.bincount(code, weights).astype(float)
            if np.count_nonzero(counts) < 2:
                return None
            centred = counts.cumsum() - (counts + counts.sum()) / 2
            ranks.append(centred[code])
            squares.append(_total(counts, centred**2))
        return _total(weights, ranks[0] * ranks[1]) / sqrt(squares[0] * squares[1])

    return rho


def quadratic_kappa(
    a: Sequence[float], b: Sequence[float], levels: int, groups: Groups = None
) -> Estimate | None:
    """Of scores from 0 to 1, each moved to the nearest of `levels` evenly spaced levels.

    None if both sides keep to one and the same level.
    """
    x, y = (np.floor(np.asarray(side) * (levels - 1) + 0.5 + ROUNDING) for side in (a, b))
    gaps, squares = (x - y) ** 2, x**2 + y**2

    def kappa(weights: Vector) -> float | None:
        count = float(weights.sum())
        by_chance = _total(weights, squares) - 2 * _total(weights, x) * _total(weights, y) / count
        return 1 - _total(weights, gaps) / by_chance if by_chance > ROUNDING else None

    return _with_interval(kappa, len(a), groups)


def krippendorff_alpha(units: Sequence[Sequence[float]], groups: Groups = None) -> Estimate | None:
    """For interval data. Each unit has two ratings or more. None if all ratings are the same."""
    sizes = np.array([len(unit) for unit in units], dtype=float)
    sums = np.array([sum(unit) for unit in units])
    squares = np.array([sum(rating * rating for rating in unit) for unit in units])
    within = (sizes * squares - sums**2) / (sizes - 1)

    def alpha(weights: Vector) -> float | None:
        count = _total(weights, sizes)
        spread = _total(weights, squares) - _total(weights, sums) ** 2 / count
        if spread <= ROUNDING * count:
            return None
        return 1 - (count - 1) * _total(weights, within) / (count * spread)

    return _with_interval(alpha, len(units), groups)


def _total(weights: Vector, values: Vector) -> float:
    # A dot product would start BLAS threads, which cost more than they save at these sizes.
    return float(np.einsum("i,i", weights, values))


def _with_interval(statistic: Statistic, count: int, groups: Groups) -> Estimate | None:
    """For a statistic from -1 to 1. The interval is symmetric on Fisher's scale."""
    value = statistic(np.ones(count)) if count else None
    if value is None:
        return None
    value = min(max(value, -1.0), 1.0)
    blocks = _blocks(count, groups)
    block_count = int(blocks.max()) + 1
    if block_count < 2 or count < 4:
        return Estimate(value, -1.0, 1.0)

    def stretched(agreement: float) -> float:
        return atanh(min(max(agreement, -1 + 1 / count), 1 - 1 / count))

    # If all the spread lies in one block, the others show no agreement at all.
    variance = _jackknife_variance(lambda weights: stretched(statistic(weights) or 0.0), blocks)
    variance = max(variance, 1 / (count - 3))
    margin = t_critical(ALPHA, block_count - 1) * sqrt(variance)
    # A sample this small may have missed this share of rows altogether, and they may all
    # disagree. Without that allowance, perfect agreement on a few rows would look certain.
    unseen = 1 - (ALPHA / 2) ** (1 / count)
    low = min(tanh(stretched(value) - margin), value - unseen * (1 + value))
    high = max(tanh(stretched(value) + margin), value + unseen * (1 - value))
    return Estimate(value, low, high)


def _jackknife_variance(statistic: Callable[[Vector], float], blocks: NDArray[np.intp]) -> float:
    without = [statistic((blocks != block).astype(float)) for block in range(blocks.max() + 1)]
    return float(np.var(without)) * (len(without) - 1)


def _blocks(count: int, groups: Groups) -> NDArray[np.intp]:
    """Each row's block, numbered from 0. A group is never split, and None stands alone."""
    numbers = np.arange(count)
    if groups is not None:
        first_rows: dict[Hashable, int] = {}
        firsts = [
            row if group is None else first_rows.setdefault(group, row)
            for row, group in enumerate(groups)
        ]
        numbers = np.unique(firsts, return_inverse=True)[1]
    most = min(max(_ROWS_TO_VISIT // count, _FEWEST_BLOCKS), _MOST_BLOCKS)
    # Dealt in a fixed random order: in turn, a file that repeats a pattern would sort the blocks.
    order = np.random.RandomState(0).permutation(int(numbers.max()) + 1)
    return order[numbers] % most
