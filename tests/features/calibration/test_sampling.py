import random
from dataclasses import replace
from statistics import fmean

import pytest

from calibrant.domain.calibration import Item
from calibrant.features.calibration.correction import corrected_score
from calibrant.features.calibration.sampling import next_priority, random_share
from tests.support import rating_simulation as sim


def pool(count=100, **changes):
    """Items in the order of their lots, on which two judges agree, far from the threshold."""
    items = [Item(f"i{n}", lot=f"{n:03}", judges={"a": 0, "b": 0}) for n in range(count)]
    return [replace(item, **changes.get(item.id, {})) for item in items]


def test_half_are_drawn_in_order_and_the_rest_are_chosen_for_a_reason():
    items = pool(
        i0={"ratings": {"me": 1}},
        i1={"skipped_by": {"me"}},
        i2={"ratings": {"bo": 1}},
        i50={"judges": {"a": 0, "b": 1}},
        i60={"judges": {"a": 0.7, "b": 0.7}},
        i70={"ratings": {"bo": 0, "cy": 0.75}},
        i80={"queued": True},
        i90={"judges": {"a": 0, "b": 1}, "ratings": {"me": 1}},
    )
    offers = next_priority(items, "me", count=10)
    assert [(offer.item_id, offer.reason) for offer in offers if offer.reason != "random"] == [
        ("i80", "queued"),
        ("i2", "second-opinion"),
        ("i50", "judges-disagree"),
        ("i70", "raters-disagree"),
        ("i60", "near-threshold"),
    ]
    drawn = [(offer.item_id, offer.probability) for offer in offers if offer.reason == "random"]
    assert drawn == [(f"i{n}", 0.08) for n in range(3, 8)] and offers[0].item_id == "i80"
    assert next_priority(pool(1, i0={"ratings": {"me": 1}}), "me") == []


def test_a_priority_pick_joins_the_random_share_only_when_the_draw_passes_it():
    picked, drawn = {"ratings": {"me": 0}}, {"ratings": {"me": 1}, "drawn": True}
    share = random_share(pool(i0=drawn, i1=picked, i2={"drawn": True}, i3=drawn, i50=picked))
    assert [item.id for item in share.rated] == ["i0", "i1", "i3"]
    assert [item.id for item in share.unanswered] == ["i2"]
    assert set(share.probabilities.values()) == {0.04}
    assert corrected_score(random_share(pool(i50=picked)), "a") is None


def test_the_interval_allows_for_any_rating_of_what_was_skipped():
    rated = {f"i{n}": {"ratings": {"me": 1}, "drawn": True} for n in range(60) if n % 3}
    score = corrected_score(random_share(pool(**rated)), "a")
    assert (score.estimate, score.n, score.unanswered_count) == (1, 40, 20)
    assert score.interval[0] < 2 / 3


def test_priority_picks_bias_a_plain_mean_but_not_the_corrected_one():
    rng = random.Random(0)
    # People reject exactly the answers on which the judges differ, so priority takes those first.
    items = [
        Item(str(n), ratings={"h": float(n % 4 > 0)}, judges={"a": 1, "b": float(n % 4 > 0)})
        for n in range(120)
    ]
    samples = [sim.rated_through_priority(rng, items, 50, raters=2) for _ in range(100)]
    covered, errors = sim.correction_figures(items, samples, ["a"])["a"]
    plain = fmean(item.human for sample in samples for item in sample if item.ratings)
    assert covered >= 0.94 and abs(fmean(errors)) < 0.03 and plain < 0.65


def test_on_public_ratings_the_interval_covers_and_a_rating_is_worth_more(shared_data):
    rng = random.Random(0)
    items = sim.with_useless_judges(rng, sim.public_items(shared_data / "nq301"))
    samples = (sim.rated_at_random(rng, items, 100) for _ in range(80))
    (covered, errors), (useless, _) = sim.correction_figures(
        items, samples, ["gpt-4", "random"]
    ).values()
    # So few splits measure the worth to within a third; the benchmark holds it to 1.8.
    assert min(covered, useless) >= 0.94 and sim.worth_of_a_rating(items, errors, 100) > 1.4


def test_as_many_more_ratings_as_advised_halve_the_interval():
    rng = random.Random(0)
    human = [rng.random() for _ in range(2000)]
    items = [
        Item(str(n), ratings={"h": rating}, judges={"a": (rating + rng.random()) / 2})
        for n, rating in enumerate(human)
    ]

    def corrected(items, count):
        return corrected_score(random_share(sim.rated_at_random(rng, items, count)), "a")

    before = corrected(items, 100)
    after = corrected(items, 100 + before.more_ratings_to_halve)
    widths = [high - low for low, high in (before.interval, after.interval)]
    assert widths[1] / widths[0] == pytest.approx(0.5, abs=0.08)
    assert (
        not before.halving_needs_more_tests and corrected(items[:150], 100).halving_needs_more_tests
    )
