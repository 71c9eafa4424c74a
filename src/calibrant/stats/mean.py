"""The mean of scores, with an interval that covers on small and lopsided suites."""

from dataclasses import dataclass
from math import fsum

from calibrant.stats.clusters import ALPHA, Clusters
from calibrant.stats.distributions import beta_quantile
from calibrant.stats.inputs import Labels, Numbers, read_labels, read_scores


@dataclass(frozen=True)
class Estimate:
    """A number and its 95% interval."""

    estimate: float
    low: float
    high: float


def mean_interval(scores: Numbers, groups: Labels | None = None) -> Estimate:
    """The plain mean of scores from 0 to 1, with its 95% interval.

    Scores that share a label in `groups` count as one cluster; the label None stands alone.
    """
    values = read_scores(scores, "scores")
    clusters = Clusters.of(values, read_labels(groups, "groups", values, "scores"))
    if set(clusters.means) <= {0, 1} and len(set(clusters.weights)) == 1:
        low, high = _clopper_pearson(clusters.means.count(1), len(clusters.means))
    else:
        fit = clusters.fit_with(0, 1)
        # 1 if every cluster is at 0 or 1, and near 0 for finely graded scores.
        coarseness = min(fit.variance * fit.freedom / (fit.centre * (1 - fit.centre)), 1)
        margin = fit.margin() + coarseness * fit.continuity
        low, high = fit.centre - margin, fit.centre + margin
    return within_bounds(fsum(values) / len(values), low, high)


def within_bounds(estimate: float, low: float, high: float) -> Estimate:
    """All three from 0 to 1, with the estimate inside its interval."""
    low, estimate, high = (
        min(max(value, 0.0), 1.0) for value in (min(low, estimate), estimate, max(high, estimate))
    )
    return Estimate(estimate, low, high)


def _clopper_pearson(passes: int, count: int) -> tuple[float, float]:
    """Exact for independent passes and failures, whose coarse steps trip up a t-interval."""
    failures = count - passes
    low = beta_quantile(ALPHA / 2, passes, failures + 1) if passes else 0.0
    high = 1 - beta_quantile(ALPHA / 2, failures, passes + 1) if failures else 1.0
    return low, high
