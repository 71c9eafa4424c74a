"""The mean of clustered values and its standard error. Every interval here rests on this."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import fsum, sqrt
from operator import mul
from typing import NamedTuple, Self

from calibrant.stats.distributions import t_critical

ALPHA = 0.05


def largest_cluster(labels: Iterable[Hashable]) -> int:
    return max(Counter(label for label in labels if label is not None).values(), default=1)


class Fit(NamedTuple):
    centre: float
    variance: float
    freedom: float

    def margin(self, alpha: float = ALPHA) -> float:
        return t_critical(alpha, self.freedom) * sqrt(self.variance)

    @property
    def continuity(self) -> float:
        """A third of the step by which one whole point in one cluster moves the mean.

        Coarse scores make a t-interval's coverage jump about, and this lifts the dips. At a third,
        as with the exact sign test, six wins without a loss decide a comparison and five do not.
        """
        return 1 / 3 / (self.freedom + 1)


@dataclass(frozen=True)
class Clusters:
    """Independent units, each with the mean and the total weight of the values in it."""

    means: list[float]
    weights: list[float]

    @classmethod
    def of(
        cls,
        values: Sequence[float],
        labels: Sequence[Hashable],
        weights: Sequence[float] | None = None,
    ) -> Self:
        """A value whose label is None is a cluster by itself."""
        means, sizes = [], []
        groups: dict[Hashable, list[float]] = {}
        for value, label, weight in zip(
            values, labels, weights or [1.0] * len(values), strict=True
        ):
            if label is None:
                means.append(value)
                sizes.append(weight)
            else:
                sums = groups.setdefault(label, [0.0, 0.0])
                sums[0] += weight * value
                sums[1] += weight
        means += [total / size for total, size in groups.values()]
        sizes += [size for _, size in groups.values()]
        return cls(means, sizes)

    @property
    def mean(self) -> float:
        return fsum(map(mul, self.means, self.weights)) / fsum(self.weights)

    @property
    def effective_count(self) -> float:
        """How many clusters of equal weight would tell as much (Kish)."""
        return fsum(self.weights) ** 2 / fsum(map(mul, self.weights, self.weights))

    @property
    def variance(self) -> float:
        """The cluster-robust variance of the mean; 0 if one cluster holds all the weight."""
        mean, total, concentration = self.mean, fsum(self.weights), 1 / self.effective_count
        variance = 0.0
        for value, weight in zip(self.means, self.weights, strict=True):
            share = weight / total
            # A heavy cluster pulls the mean toward itself, which hides this much of its error.
            # With equal weights it is the familiar (n - 1) / n.
            visible = 1 - 2 * share + concentration
            if visible > 0:
                variance += (share * (value - mean)) ** 2 / visible
        return variance

    def fit_with(self, lowest: float, highest: float) -> Fit:
        """The t-fit after adding a cluster of typical weight at each of two extremes.

        They stand for the rare outcomes that a small sample has probably missed, and keep a
        sample without spread from claiming certainty.
        """
        weight = fsum(self.weights) / self.effective_count
        padded = Clusters([*self.means, lowest, highest], [*self.weights, weight, weight])
        return Fit(padded.mean, padded.variance, padded.effective_count - 1)
