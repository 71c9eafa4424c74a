"""The difference between two systems that were scored on the same tests."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import ceil, fsum, sqrt, ulp

from calibrant.stats.clusters import ALPHA, Clusters, Fit
from calibrant.stats.distributions import t_p_value
from calibrant.stats.inputs import (
    ROUNDING,
    Labels,
    Numbers,
    check_lengths,
    read_labels,
    read_scores,
)
from calibrant.stats.mean import Estimate

_SURE_SHARE = 1 / 4
"""Where only a gap's direction is settled, the share of its usual lower limit that is claimed."""

_Z_POWER = 0.8416
"""The normal quantile for an 80% chance of deciding."""


@dataclass(frozen=True)
class PairedEstimate(Estimate):
    p_value: float
    """Two-sided. It is below 0.05 exactly when the interval leaves out 0."""


def paired_difference(a: Numbers, b: Numbers, groups: Labels | None = None) -> PairedEstimate:
    """The mean of `a` minus `b`, test by test, with its 95% interval and p-value.

    Pairs that share a label in `groups` count as one cluster; the label None stands alone.
    """
    first, second = read_scores(a, "a"), read_scores(b, "b")
    check_lengths(second, "b", first, "a")
    gaps = Gaps(
        [x - y for x, y in zip(first, second, strict=True)],
        read_labels(groups, "groups", first, "a"),
    )
    return PairedEstimate(gaps.mean, *gaps.interval(), gaps.p_value)


class Gaps:
    """Paired differences, from -1 to 1. There must be at least one.

    Between equal systems a gain is as likely as a loss of the same size, so the test of direction
    adds a gain and a loss only as large as the largest seen. The size of the gap has no such
    symmetry: its interval adds a gain and a loss of a whole point.

    `noise` is a variance that each difference is known to have, independently of the others.
    """

    def __init__(
        self, differences: Sequence[float], labels: Sequence[Hashable], noise: float = 0
    ) -> None:
        self.count = len(differences)
        self._noise = noise
        self.mean = _unless_rounding(fsum(differences) / self.count)
        self._clusters = Clusters.of(differences, labels)
        self.effective_count = self._clusters.effective_count
        self._reach = max(map(abs, self._clusters.means))
        self._direction = self._fit(self._reach)
        self._lead = abs(self._direction.centre) - self._direction.continuity * self._reach
        self.p_value = 1.0
        if self.mean and self._lead > 0:
            t = self._lead / sqrt(self._direction.variance)
            self.p_value = t_p_value(t, self._direction.freedom)

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        """It leaves out 0 exactly when `p_value` is below `alpha`."""
        size = self._fit(1)
        margin = size.margin(alpha) + size.continuity
        # Worked out as for a gain, and mirrored for a loss.
        near, far = abs(size.centre) - margin, abs(size.centre) + margin
        if self.p_value < alpha:
            near = max(near, _SURE_SHARE * (self._lead - self._direction.margin(alpha)), ulp(0))
        else:
            near = min(near, 0.0)
        near, far = max(near, -1.0), min(max(far, abs(self.mean)), 1.0)
        return (-far, -near) if self.mean < 0 else (near, far)

    def more_needed(self, alpha: float = ALPHA) -> int | None:
        """How many more such tests give an 80% chance of deciding a gap of the size seen.

        None if there is no gap. Rounded up to two digits, since it is no more exact than that.
        """
        if not self.mean:
            return None
        gap, reach = abs(self.mean), self._reach
        spread = max(self._clusters.variance, self._noise / self.count) * self.effective_count

        def decides(more: int) -> bool:
            clusters = self.effective_count * (self.count + more) / self.count
            # The test of direction, as it would stand with that many clusters.
            padded = clusters + 2
            squares = clusters * spread + 2 * reach**2 + 2 * gap**2 * clusters / padded
            fit = Fit(gap * clusters / padded, squares / padded / (padded - 1), padded - 1)
            # Beyond this many degrees of freedom t is the normal, and costly to work out.
            margin = fit._replace(freedom=min(fit.freedom, 10_000)).margin(alpha)
            bad_luck = _Z_POWER * sqrt(clusters * spread) / padded
            return fit.centre - bad_luck > margin + fit.continuity * reach

        more = bisect_left(range(2**62), True, lo=1, key=decides)
        unit: int = 10 ** max(len(str(more)) - 2, 0)
        return ceil(more / unit) * unit

    def _fit(self, reach: float) -> Fit:
        """With a gain and a loss of `reach` added, and the known noise where it is missing.

        The real differences hold their noise already, so it is only a floor under their spread.
        The two added ones were never measured, and get it in full.
        """
        fit = self._clusters.fit_with(-reach, reach)
        if not self._noise:
            return fit
        clusters, floor = self.effective_count, self._noise / self.count
        unseen = max(floor - self._clusters.variance, 0)
        missing = (clusters**2 * unseen + 2 * clusters * floor) / (clusters + 2) ** 2
        return fit._replace(variance=fit.variance + missing)


def _unless_rounding(gap: float) -> float:
    return gap if abs(gap) > ROUNDING else 0.0
