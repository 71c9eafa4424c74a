"""The mean that people would give, from a few of their ratings and a judge's score for every row.

This is prediction-powered inference with a tuned weight on the judge (PPI++: Angelopoulos, Duchi
and Zrnic, 2023), written as the regression estimator that it equals for a mean.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import fsum
from operator import mul

from calibrant.stats.clusters import Clusters
from calibrant.stats.inputs import (
    Labels,
    Numbers,
    SampleError,
    check_lengths,
    read_labels,
    read_numbers,
    read_scores,
)
from calibrant.stats.mean import Estimate, within_bounds

_FEWEST_FOR_A_SLOPE = 8
"""With fewer independent ratings, fitting the judge to them adds more error than it removes."""


def corrected_mean(
    human: Numbers,
    judge_on_rated: Numbers,
    judge_on_unrated: Numbers,
    groups: Labels | None = None,
    *,
    unrated_groups: Labels | None = None,
    probabilities: Numbers | None = None,
) -> Estimate:
    """The mean rating over all rows, rated or not, with its 95% interval.

    `human` runs from 0 to 1; the judge may use any scale. `groups` labels the rated rows, and
    `unrated_groups` the others. Unless every row had the same chance of being rated, give each
    rated row's chance in `probabilities`.
    """
    ratings = read_scores(human, "human")
    rated = read_numbers(judge_on_rated, "judge_on_rated")
    check_lengths(rated, "judge_on_rated", ratings, "human")
    unrated = read_numbers(judge_on_unrated, "judge_on_unrated")
    labels = read_labels(groups, "groups", ratings, "human")
    all_labels = labels + read_labels(unrated_groups, "unrated_groups", unrated, "judge_on_unrated")
    shares = _shares(probabilities, ratings)

    judged = _standardised(rated + unrated)
    rated = judged[: len(ratings)]
    count = Clusters.of(ratings, labels, shares).effective_count
    slope, inflation = _slope(ratings, rated, shares, count)
    # The judge's scores now average 0 over all rows, so these residuals average to the estimate.
    residuals = [rating - slope * score for rating, score in zip(ratings, rated, strict=True)]
    predicted = [slope * score for score in judged]
    clusters = Clusters.of(residuals, labels, shares)
    # The extremes: people give 0 to the judge's favourite, and 1 to the row that it likes least.
    fit = clusters.fit_with(0 - max(predicted), 1 - min(predicted))
    variance = (
        fit.variance * inflation
        + Clusters.of(predicted, all_labels).variance
        + 2 * max(_covariance(residuals, shares, predicted, all_labels), 0)
    )
    margin = fit._replace(variance=variance).margin()
    return within_bounds(clusters.mean, fit.centre - margin, fit.centre + margin)


def _shares(probabilities: Numbers | None, ratings: list[float]) -> list[float]:
    """How much of all the rows each rated row stands for."""
    if probabilities is None:
        return [1 / len(ratings)] * len(ratings)
    chances = read_numbers(probabilities, "probabilities")
    check_lengths(chances, "probabilities", ratings, "human")
    for index, chance in enumerate(chances):
        if not 0 < chance <= 1:
            raise SampleError(
                f"probabilities[{index}] is {chance:g}. Give the chance that this row had "
                "of being rated: above 0, and at most 1.",
                field="probabilities",
            )
    total = fsum(1 / chance for chance in chances)
    return [1 / chance / total for chance in chances]


def _standardised(scores: list[float]) -> list[float]:
    """With mean 0 and variance 1; all 0 for a constant judge."""
    if min(scores) == max(scores):
        return [0.0] * len(scores)
    mean = fsum(scores) / len(scores)
    deviation = (fsum((score - mean) ** 2 for score in scores) / len(scores)) ** 0.5 or 1.0
    return [(score - mean) / deviation for score in scores]


def _slope(
    ratings: list[float], scores: list[float], shares: list[float], count: float
) -> tuple[float, float]:
    """The weight on the judge, and the factor by which having to fit it raises the variance."""
    if count < _FEWEST_FOR_A_SLOPE or min(scores) == max(scores):
        return 0.0, 1.0
    mean = fsum(map(mul, shares, scores))
    leverage = [share * (score - mean) for share, score in zip(shares, scores, strict=True)]
    # The variance over all rows is 1. The floor keeps a slope that was fitted on a narrow slice
    # of the judge's range from being stretched over the whole of it.
    spread = max(fsum(map(mul, leverage, scores)), 0.5)
    return fsum(map(mul, leverage, ratings)) / spread, 1 + 1 / count + mean**2 / spread


def _covariance(
    residuals: list[float], shares: list[float], predicted: list[float], labels: Sequence[Hashable]
) -> float:
    """Between the estimate's two parts, which draw on the same groups. Rated rows come first."""
    mean = fsum(map(mul, shares, residuals))
    by_group: defaultdict[Hashable, float] = defaultdict(float)
    for label, prediction in zip(labels, predicted, strict=True):
        if label is not None:
            by_group[label] += prediction / len(predicted)
    return fsum(
        share * (residual - mean) * by_group.get(label, 0.0)
        for residual, share, label in zip(residuals, shares, labels, strict=False)
    )
