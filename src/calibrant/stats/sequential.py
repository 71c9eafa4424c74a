"""A test that may be looked at after every observation: testing by betting.

A gambler stakes a share of their wealth on each observation being positive. If the true mean is
not, the game is at best fair, and the chance that the wealth ever reaches 1/alpha is at most alpha
(Ville's inequality). See Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
betting" (2024).
"""

from collections.abc import Hashable, Sequence
from math import exp, fsum, log, ulp

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibrant.stats.clusters import ALPHA, Clusters

_STAKES = np.array([0.03, 0.07, 0.13, 0.2, 0.28, 0.38, 0.5, 0.65, 0.8, 0.95])
"""The first wealth is split among gamblers who stake these shares. The best is about mean / mean
square, so small ones find faint gaps in noisy scores, and large ones find plain gaps soon."""

_HALVINGS = 24


class Bet:
    """Evidence that observations from -1 to 1 have a positive mean."""

    def __init__(self, observations: ArrayLike = ()) -> None:
        self._log_wealths = np.zeros(len(_STAKES))
        self._log_peak = 0.0
        self.add(observations)

    def add(self, observations: ArrayLike) -> None:
        """In the order in which they came."""
        gains = np.log1p(np.outer(np.asarray(observations, dtype=float), _STAKES))
        if len(gains):
            paths = self._log_wealths + gains.cumsum(axis=0)
            self._log_wealths = paths[-1].copy()
            self._log_peak = max(self._log_peak, float(_log_mean(paths).max()))

    @property
    def p_value(self) -> float:
        """One-sided. It never rises, and holds whenever and however often it is read."""
        return exp(-self._log_peak)


def p_value_of_lead(wins: int, losses: int) -> float:
    """The same bet, on wins and losses in whatever order. It too may be read at any time."""
    log_wealths = wins * np.log1p(_STAKES) + losses * np.log1p(-_STAKES)
    return exp(-max(float(_log_mean(log_wealths[None, :])[0]), 0))


class SequentialGaps:
    """As `Gaps`, for differences in random order that may have stopped on what they showed.

    A cluster is one observation, and `largest` is the most values that any could have had.
    """

    def __init__(
        self, differences: Sequence[float], labels: Sequence[Hashable], largest: int = 1
    ) -> None:
        self.count = len(differences)
        self.mean = fsum(differences) / self.count
        self.effective_count = Clusters.of(differences, labels).effective_count
        sums, sizes = cluster_totals(differences, labels)
        self._sums, self._sizes = sums / largest, sizes / largest
        self._sign = -1 if self.mean < 0 else 1
        self.p_value = min(2 * self._against(0, self._sign), 1.0) if self.mean else 1.0

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        """A confidence sequence. It leaves out 0 exactly when `p_value` is below `alpha`."""
        # Worked out as for a gain, and mirrored for a loss.
        near, far = self._floor(self._sign, alpha / 2), -self._floor(-self._sign, alpha / 2)
        near = max(near, ulp(0)) if self.p_value < alpha else min(near, 0.0)
        near, far = min(near, abs(self.mean)), max(far, abs(self.mean))
        return (near, far) if self._sign > 0 else (-far, -near)

    def more_needed(self, alpha: float = ALPHA) -> None:
        """Unknown: the rest of the tests are the way to find out."""

    def _against(self, mean: float, sign: int) -> float:
        """The p-value of `sign` times the true mean being at most `mean`."""
        return Bet((sign * self._sums - mean * self._sizes) / (1 + mean)).p_value

    def _floor(self, sign: int, alpha: float) -> float:
        ruled_out, possible = -1.0, 1.0
        for _ in range(_HALVINGS):
            middle = (ruled_out + possible) / 2
            if self._against(middle, sign) < alpha:
                ruled_out = middle
            else:
                possible = middle
        return ruled_out


def sequential_interval(
    scores: Sequence[float], labels: Sequence[Hashable], largest: int = 1
) -> tuple[float, float]:
    """The same confidence sequence, for the mean of scores from 0 to 1."""
    low, high = SequentialGaps([2 * score - 1 for score in scores], labels, largest).interval()
    return (low + 1) / 2, (high + 1) / 2


def cluster_totals(
    values: Sequence[float], labels: Sequence[Hashable]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The sum and the size of each cluster, in order of appearance. The label None stands alone."""
    numbers: dict[Hashable, int] = {}
    clusters = np.array(
        [
            numbers.setdefault(object() if label is None else label, len(numbers))
            for label in labels
        ],
        dtype=int,
    )
    return np.bincount(clusters, values).astype(float), np.bincount(clusters).astype(float)


def _log_mean(logs: NDArray[np.float64]) -> NDArray[np.float64]:
    top = logs.max(axis=1)
    means: NDArray[np.float64] = top + np.log(np.exp(logs - top[:, None]).sum(axis=1))
    return means - log(logs.shape[1])
