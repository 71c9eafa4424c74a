"""Raters at work on rows whose true ratings are known."""

import json
from dataclasses import replace
from itertools import cycle
from statistics import fmean

from calibrant.domain.calibration import Item
from calibrant.features.calibration.correction import corrected_score
from calibrant.features.calibration.sampling import next_priority, random_share


def public_items(folder, criterion=None):
    """The rows of nq301, summeval or hanna, all rated, from 0 to 1."""
    lines = (folder / "data.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if criterion in (None, row.get("criterion"))]
    is_binary = not isinstance(rows[0]["human"], dict)

    def scaled(scores):
        return scores if is_binary else {name: (score - 1) / 4 for name, score in scores.items()}

    return [
        Item(
            row["id"],
            group=row["group"],
            ratings=scaled({"human": row["human"]} if is_binary else row["human"]),
            judges=scaled(row["judges"]),
        )
        for row in rows
    ]


def with_useless_judges(rng, items):
    return [
        replace(item, judges={**item.judges, "random": rng.random(), "constant": 1.0})
        for item in items
    ]


def rated_at_random(rng, items, count):
    chosen, chance = set(rng.sample(range(len(items)), count)), count / len(items)
    return [
        Item(
            item.id, group=item.group, ratings=item.ratings, judges=item.judges, probability=chance
        )
        if number in chosen
        else Item(item.id, group=item.group, judges=item.judges)
        for number, item in enumerate(items)
    ]


def rated_through_priority(rng, items, count, *, raters=1, skips=lambda item: False):
    """Raters take turns, and some leave in mid-round, until there are `count` ratings.

    Each gives one of the row's real ratings, so they differ as the real raters did.
    """
    truth = {item.id: item for item in items}
    seen = {
        item.id: Item(item.id, group=item.group, judges=item.judges, lot=f"{rng.random():.15f}")
        for item in items
    }
    for rater in cycle(f"rater {number}" for number in range(raters)):
        offers = next_priority(list(seen.values()), rater, count=rng.randint(10, 20))
        for offer in offers:
            if offer.reason == "random":
                seen[offer.item_id] = replace(seen[offer.item_id], drawn=True)
        for offer in offers[: rng.randint(5, 30)]:
            item, real = seen[offer.item_id], truth[offer.item_id]
            if skips(real):
                seen[item.id] = replace(item, skipped_by={*item.skipped_by, rater})
                continue
            rating = rng.choice(list(real.ratings.values()))
            seen[item.id] = replace(item, ratings={**item.ratings, rater: rating})
            count -= 1
            if not count:
                return list(seen.values())
    return None


def correction_figures(items, samples, judges):
    """For each judge: the share of intervals that cover the all-human mean, and the errors."""
    truth = fmean(item.human for item in items)
    hits, errors = {judge: [] for judge in judges}, {judge: [] for judge in judges}
    for sample in samples:
        share = random_share(sample)
        for judge in judges:
            score = corrected_score(share, judge)
            hits[judge].append(score.interval[0] <= truth <= score.interval[1])
            errors[judge].append(score.estimate - truth)
    return {judge: (fmean(hits[judge]), errors[judge]) for judge in judges}


def worth_of_a_rating(items, errors, count):
    """The exact squared error of a plain mean of `count` random ratings, over that of `errors`."""
    human = [item.human for item in items]
    mean = fmean(human)
    variance = sum((rating - mean) ** 2 for rating in human) / (len(human) - 1)
    return variance * (1 / count - 1 / len(human)) / fmean(error**2 for error in errors)
