"""All that ratings say about the judges of one scorer. Nothing here reads or writes the store."""

import heapq
from collections.abc import Sequence
from math import inf

from calibrant.domain.calibration import (
    RATING_LEVELS,
    AgreementReport,
    Disagreement,
    Item,
    JudgeAgreement,
)
from calibrant.features.calibration.correction import corrected_score
from calibrant.features.calibration.sampling import random_share
from calibrant.features.calibration.verdict import nomination_verdict
from calibrant.stats.inputs import ROUNDING


def agreement_report(
    items: Sequence[Item], *, levels: int = RATING_LEVELS, worst: int = 10
) -> AgreementReport:
    """`levels` is the number of steps on the rating scale, which kappa needs."""
    from calibrant.features.calibration.measuring import measure_judge, measure_raters

    share = random_share(items)
    random_ids = {item.id for item in share.rated}
    names = {judge for item in items for judge in item.judges}
    judges = sorted((measure_judge(name, items, random_ids, levels) for name in names), key=_rank)
    people = measure_raters(items, levels)
    rated_count = sum(bool(item.ratings) for item in items)
    verdict = nomination_verdict(
        judges, people, rated_count=rated_count, random_count=len(random_ids)
    )
    corrected = (corrected_score(share, judge.judge) for judge in judges)
    leader = verdict.judge or (judges[0].judge if judges else "")
    return AgreementReport(
        rho_per_judge=judges,
        recommended_default_judge=verdict.judge,
        nomination=verdict,
        corrected=[score for score in corrected if score],
        inter_rater=people,
        disagreements=worst_disagreements(items, leader, worst),
        item_count=len(items),
        rated_count=rated_count,
        random_count=len(random_ids),
    )


def worst_disagreements(items: Sequence[Item], judge: str, count: int) -> list[Disagreement]:
    """Widest gap first; of equal gaps, the one that more people stand behind."""
    gaps = (
        (item.judges[judge] - item.human, item)
        for item in items
        if item.ratings and judge in item.judges
    )
    return [
        Disagreement(
            item_id=item.id,
            judge=judge,
            score=item.judges[judge],
            human=item.human,
            gap=gap,
            rating_count=len(item.ratings),
        )
        for gap, item in heapq.nlargest(
            count, gaps, key=lambda pair: (abs(pair[0]), len(pair[1].ratings))
        )
        if abs(gap) > ROUNDING
    ]


def _rank(judge: JudgeAgreement) -> tuple[float, int, float, str]:
    """Highest rho first. Between equals, the better measured one, and then the cheaper."""
    cost = inf if judge.cost_per_score_usd is None else judge.cost_per_score_usd
    return inf if judge.rho is None else -round(judge.rho, 12), -judge.n, cost, judge.judge
