"""Each judge against people, and people against each other. This module loads NumPy."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations
from statistics import fmean

from calibrant.domain.calibration import (
    InterRater,
    Item,
    JudgeAgreement,
    Measure,
    RaterAgainstRest,
    RaterPair,
)
from calibrant.domain.record import Interval
from calibrant.stats import Estimate, paired_difference
from calibrant.stats.agreement import krippendorff_alpha, quadratic_kappa, spearman
from calibrant.stats.inputs import ROUNDING

_MOST_RATERS_LISTED = 50
_MOST_RATERS_PAIRED = 12
"""The busiest ones. Alpha counts everybody."""


def measure_judge(
    judge: str, items: Sequence[Item], random_ids: Collection[str], levels: int
) -> JudgeAgreement:
    rated = [item for item in items if item.ratings and judge in item.judges]
    scores = [item.judges[judge] for item in rated]
    human = [item.human for item in rated]
    groups = [item.group for item in rated]
    rho = _rho(list(zip(scores, human, groups, strict=True)))
    kappa = quadratic_kappa(scores, human, levels, groups)
    bias = paired_difference(scores, human, groups) if rated else None
    rows = list(zip(rated, scores, human, strict=True))
    random = [(score, mean, item.group) for item, score, mean in rows if item.id in random_ids]
    lengths = [
        (item.answer_length, score - mean, item.group)
        for item, score, mean in rows
        if item.answer_length is not None
    ]
    costs = [cost for item in items if (cost := item.costs_usd.get(judge)) is not None]
    return JudgeAgreement(
        judge=judge,
        rho=rho.value,
        interval=rho.interval,
        kappa=_value(kappa),
        kappa_interval=_interval(kappa),
        n=len(rated),
        random_rho=rho if len(random) == len(rated) else _rho(random),
        bias=_value(bias),
        bias_interval=_interval(bias),
        length_leaning=_rho(lengths),
        cost_per_score_usd=fmean(costs) if costs else None,
        is_constant=len(scores) > 1 and max(scores) - min(scores) < ROUNDING,
    )


def measure_raters(items: Sequence[Item], levels: int) -> InterRater:
    shared = [item for item in items if len(item.ratings) > 1]
    alpha = krippendorff_alpha(
        [list(item.ratings.values()) for item in shared], [item.group for item in shared]
    )
    counts = Counter(rater for item in shared for rater in item.ratings)
    busiest = [rater for rater, _ in counts.most_common(_MOST_RATERS_LISTED)]
    against_rest = [_against_rest(rater, shared) for rater in sorted(busiest)]
    measured = [(each.rho, each.n) for each in against_rest if each.rho is not None]
    pairs = (
        _pair(first, second, shared, levels)
        for first, second in combinations(sorted(busiest[:_MOST_RATERS_PAIRED]), 2)
    )
    return InterRater(
        rater_count=len({rater for item in items for rater in item.ratings}),
        alpha=_value(alpha),
        alpha_interval=_interval(alpha),
        n=len(shared),
        rho=fmean(*zip(*measured, strict=True)) if measured else None,
        against_rest=against_rest,
        pairs=[pair for pair in pairs if pair],
    )


def _against_rest(rater: str, shared: list[Item]) -> RaterAgainstRest:
    rows = [
        (own, (sum(item.ratings.values()) - own) / (len(item.ratings) - 1), item.group)
        for item in shared
        if (own := item.ratings.get(rater)) is not None
    ]
    rho = _rho(rows)
    bias = fmean(own - rest for own, rest, _ in rows)
    return RaterAgainstRest(rater=rater, rho=rho.value, interval=rho.interval, bias=bias, n=rho.n)


def _pair(first: str, second: str, shared: list[Item], levels: int) -> RaterPair | None:
    both = [item for item in shared if first in item.ratings and second in item.ratings]
    if not both:
        return None
    a, b = ([item.ratings[rater] for item in both] for rater in (first, second))
    groups = [item.group for item in both]
    rho, kappa = spearman(a, b, groups), quadratic_kappa(a, b, levels, groups)
    return RaterPair(
        raters=(first, second),
        rho=_value(rho),
        interval=_interval(rho),
        kappa=_value(kappa),
        kappa_interval=_interval(kappa),
        exact_agreement=fmean(abs(x - y) < ROUNDING for x, y in zip(a, b, strict=True)),
        n=len(both),
    )


def _rho(rows: Sequence[tuple[float, float, str | None]]) -> Measure:
    """Each row holds two scores and their group."""
    rho = spearman([r[0] for r in rows], [r[1] for r in rows], [r[2] for r in rows])
    return Measure(value=_value(rho), interval=_interval(rho), n=len(rows))


def _value(estimate: Estimate | None) -> float | None:
    return None if estimate is None else estimate.estimate


def _interval(estimate: Estimate | None) -> Interval | None:
    return None if estimate is None else (estimate.low, estimate.high)
