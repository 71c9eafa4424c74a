import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.until_decided import false_verdict_rate
from calibrant.stats.sequential import Bet, SequentialGaps, p_value_of_lead, sequential_interval
from tests.support.fuzzing import examples


def test_equal_systems_seldom_get_a_verdict_however_often_one_looks():
    assert false_verdict_rate(200, 400, random.Random(1)) <= 0.05


def test_evidence_is_the_same_whether_it_comes_at_once_or_in_parts_and_is_never_lost():
    gaps = [1, 1, 0, 1, 0.5, 1, 1, 1, 1, 1, 1]
    bet = Bet(gaps[:4])
    bet.add(gaps[4:])
    peak = bet.p_value
    assert peak == pytest.approx(Bet(gaps).p_value)
    assert peak < 0.05
    bet.add([-1] * 5)
    assert bet.p_value == peak
    assert p_value_of_lead(12, 3) == pytest.approx(Bet([-1] * 3 + [1] * 12).p_value)


@examples(25)
@given(st.lists(st.sampled_from([-1, -0.2, 0, 0.3, 1, 1, 1]), min_size=1, max_size=80))
def test_the_interval_holds_the_mean_and_agrees_with_the_p_value(differences):
    gaps = SequentialGaps(differences, [None] * len(differences))
    low, high = gaps.interval()
    assert -1 <= low <= gaps.mean <= high <= 1
    assert (low > 0 or high < 0) == (gaps.p_value < 0.05)
    mirrored = SequentialGaps([-each for each in differences], [None] * len(differences))
    assert mirrored.interval() == pytest.approx((-high, -low), abs=1e-6)


def test_the_interval_covers_though_sampling_stops_at_the_most_flattering_moment():
    rng, misses = random.Random(2), 0
    for _ in range(100):
        scores = [float(rng.random() < 0.7) for _ in range(120)]
        stop = max(range(20, 121), key=lambda n: (sum(scores[:n]) - 0.7 * n) / n**0.5)
        low, high = sequential_interval(scores[:stop], [None] * stop)
        misses += not low <= 0.7 <= high
    assert misses <= 5


def test_a_group_is_one_observation():
    alone = SequentialGaps([1] * 5, [None] * 5)
    grouped = SequentialGaps([1] * 50, [n // 10 for n in range(50)], largest=10)
    assert grouped.p_value == pytest.approx(alone.p_value)
