"""The score that people would give, from the random share of their ratings and a judge."""

from collections.abc import Sequence
from math import ceil, sqrt
from statistics import fmean

from calibrant.domain.calibration import CorrectedScore, Item
from calibrant.features.calibration.sampling import RandomShare
from calibrant.stats import Estimate, corrected_mean, mean_interval
from calibrant.stats.clusters import Clusters


def corrected_score(share: RandomShare, judge: str) -> CorrectedScore | None:
    """None without a random rating, or if the judge scored nothing."""
    if not share.rated or not any(judge in item.judges for item in share.population):
        return None
    found_scores = ((item.id, item.judges.get(judge, item.ruled)) for item in share.population)
    scores = {item_id: score for item_id, score in found_scores if score is not None}
    raw = fmean(scores.values())

    def judged(items: Sequence[Item]) -> list[float]:
        # Any stand-in for a missing verdict is corrected like a verdict, and this way every
        # judge estimates the mean of the same items.
        return [scores.get(item.id, raw) for item in items]

    def estimate(sample: list[Item], ratings: list[float]) -> Estimate:
        sampled = {item.id for item in sample}
        others = [item for item in share.population if item.id not in sampled]
        return corrected_mean(
            ratings,
            judged(sample),
            judged(others),
            [item.group for item in sample],
            unrated_groups=[item.group for item in others],
            probabilities=[share.probabilities[item.id] for item in sample],
        )

    ratings = [item.human for item in share.rated]
    if len(ratings) == len(share.population):  # There is nothing left for a judge to predict.
        found, more = mean_interval(ratings, [item.group for item in share.rated]), None
    else:
        found = estimate(share.rated, ratings)
        more = _more_to_halve(found, ratings, judged(share.population), share.population)
    low, high = found.low, found.high
    if passed := share.unanswered:
        # People skip what is hard to rate, so the skipped may be unlike the rest.
        low = min(low, estimate(share.rated + passed, ratings + [0.0] * len(passed)).low)
        high = max(high, estimate(share.rated + passed, ratings + [1.0] * len(passed)).high)
    return CorrectedScore(
        judge=judge,
        estimate=found.estimate,
        interval=(low, high),
        raw=raw,
        n=len(ratings),
        unanswered_count=len(passed),
        item_count=len(share.population),
        more_ratings_to_halve=more or 3 * len(ratings),
        halving_needs_more_tests=more is None,
    )


def _more_to_halve(
    found: Estimate, ratings: list[float], judged: list[float], population: list[Item]
) -> int | None:
    """None if rating every item would not halve the interval.

    The squared width falls as 1 / ratings, toward what it would be with every item rated.
    """
    rated, total = len(ratings), len(population)
    alone = Clusters.of(judged, [None] * total).variance
    grouped = Clusters.of(judged, [item.group for item in population]).variance
    # Only the judge has scored enough of each group to show how alike its items are.
    group_effect = max(grouped / alone, 1) if alone > 1e-18 else 1
    padded = [*ratings, 0.0, 1.0]
    spread = fmean(rating**2 for rating in padded) - fmean(padded) ** 2
    width, least = found.high - found.low, 2 * 1.96 * sqrt(spread * group_effect / total)
    if least >= width / 2:
        return None
    left = (width**2 / 4 - least**2) / (width**2 - least**2)
    return ceil(1 / (1 / total + left * (1 / rated - 1 / total))) - rated
