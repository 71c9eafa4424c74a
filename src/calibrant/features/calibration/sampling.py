"""Which items to put before a rater, and which of the rated ones are a random sample.

Every item holds a lot, fixed by its id, and the random share is drawn in the order of the lots.
The items up to the last one drawn are then a simple random sample, whatever else has been rated
and by whom. One of them that was already rated as a priority still counts. Drawing afresh from
what is left would not do: priority picks take the hard items out of that pool.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from calibrant.domain.calibration import FEWEST_TO_NOMINATE, Item, ItemOffer, OfferReason
from calibrant.domain.record import text_digest
from calibrant.domain.suite import DEFAULT_THRESHOLD

FEWEST_IN_A_SAMPLE = 5
"""Answers that a rater chose can make up the first few of the draw by chance."""
_CARDS_PER_SECOND_OPINION = 5
_NEARNESS_WEIGHT = 0.5
"""A score right on the threshold is as urgent as judges who are half the scale apart."""


@dataclass
class RandomShare:
    rated: list[Item] = field(default_factory=list)
    unanswered: list[Item] = field(default_factory=list)
    """Drawn, and passed over for a later one."""
    probabilities: dict[str, float] = field(default_factory=dict)
    """Of both, by id."""
    population: list[Item] = field(default_factory=list)
    """All items of the runs that have a random share."""


def next_priority(
    items: Sequence[Item], rater: str, *, count: int = 15, threshold: float = DEFAULT_THRESHOLD
) -> list[ItemOffer]:
    """Up to `count` items that this rater has neither rated nor skipped, to be shown in order.

    Half are random, however long the queue.
    """
    by_lot = sorted(items, key=_lot)
    unseen = _unseen(by_lot, rater)
    drawn = [item for item in unseen if not item.ratings][: (count + 1) // 2]
    offers = []
    if drawn:
        reach = (by_lot.index(drawn[-1]) + 1) / len(by_lot)
        offers = [ItemOffer(item_id=item.id, reason="random", probability=reach) for item in drawn]

    picks: dict[str, OfferReason] = dict.fromkeys((item.id for item in drawn), "random")
    for item_id, reason in picks_by_rule(by_lot, rater, count, threshold).items():
        if len(picks) < count:
            picks.setdefault(item_id, reason)
    chosen = [
        ItemOffer(item_id=item_id, reason=reason, probability=1)
        for item_id, reason in picks.items()
        if reason != "random"
    ]
    # Taking turns leaves a rater who stops early with both kinds, and with no gap in the draw.
    mixed = [offer for pair in zip_longest(offers, chosen) for offer in pair if offer]
    return sorted(mixed, key=lambda offer: offer.reason != "queued")


def picks_by_rule(
    items: Sequence[Item], rater: str, count: int, threshold: float
) -> dict[str, OfferReason]:
    """By id, the first in line for the places that are not random, in a round of `count`."""
    unseen = _unseen(sorted(items, key=_lot), rater)
    picks: dict[str, OfferReason] = {item.id: "queued" for item in unseen if item.queued}
    for item, reason in chain(
        _second_opinions(items, unseen, count), _most_urgent(unseen, count, threshold)
    ):
        picks.setdefault(item.id, reason)
    return picks


def drawn_lots(lots: Iterable[str], seen: Collection[str], rated: Collection[str]) -> set[str]:
    """The random sample: the lots in order, up to the first that nobody has rated or skipped.

    Its members thus owe nothing to what they hold, or to what any client says of them.
    """
    lots = list(lots)
    gap = min((lot for lot in lots if lot not in seen), default=None)
    drawn = {lot for lot in lots if gap is None or lot < gap}
    rated_count = sum(lot in rated for lot in drawn)
    return drawn if rated_count >= min(FEWEST_IN_A_SAMPLE, len(lots)) else set()


def random_share(items: Iterable[Item]) -> RandomShare:
    """The items from which a mean can be estimated, run by run."""
    runs = defaultdict(list)
    for item in items:
        runs[item.run_id].append(item)
    share = RandomShare()
    for run in runs.values():
        drawn = _drawn(run)
        given = [(item, item.probability) for item in run if item.probability and item.ratings]
        # Two samples cannot be joined without each item's chance under both.
        sample = given if len(given) > len(drawn) else [(i, len(drawn) / len(run)) for i in drawn]
        for item, probability in sample:
            (share.rated if item.ratings else share.unanswered).append(item)
            share.probabilities[item.id] = probability
        if sample:
            share.population += run
    return share


def _unseen(items: Iterable[Item], rater: str) -> list[Item]:
    return [item for item in items if rater not in item.ratings and rater not in item.skipped_by]


def _lot(item: Item) -> str:
    return item.lot or text_digest(f"lot:{item.id}")


def _drawn(run: list[Item]) -> list[Item]:
    if all(item.ratings for item in run):
        return run
    last = max((_lot(item) for item in run if item.drawn and item.ratings), default=None)
    return [] if last is None else [item for item in run if _lot(item) <= last]


def _second_opinions(
    items: Sequence[Item], unseen: list[Item], count: int
) -> list[tuple[Item, OfferReason]]:
    """A few that one other person has rated, until it can be said how well people agree."""
    if sum(len(item.ratings) > 1 for item in items) >= FEWEST_TO_NOMINATE:
        return []
    rated_once = [item for item in unseen if len(item.ratings) == 1]
    return [(item, "second-opinion") for item in rated_once[: count // _CARDS_PER_SECOND_OPINION]]


def _most_urgent(
    unseen: list[Item], count: int, threshold: float
) -> list[tuple[Item, OfferReason]]:
    ranked = ((item, *_urgency(item, threshold)) for item in unseen)
    return [(item, why) for item, _, why in heapq.nlargest(count, ranked, key=lambda row: row[1])]


def _urgency(item: Item, threshold: float) -> tuple[float, OfferReason]:
    """A rating of an unrated item tells more than another of one on which nobody differs."""
    if item.ratings:
        split = _range(item.ratings.values())
        if not split:
            return -1, "second-opinion"
        # Each further rating moves the mean less, so a split item does not stay on top for good.
        return split * 2 / len(item.ratings), "raters-disagree"
    scores = item.judges.values()
    split = _range(scores)
    distance = abs(sum(scores) / len(scores) - threshold) if scores else 1
    nearness = _NEARNESS_WEIGHT * (1 - distance) ** 2
    return split + nearness, "judges-disagree" if split > nearness else "near-threshold"


def _range(scores: Collection[float]) -> float:
    return max(scores, default=0) - min(scores, default=0)
