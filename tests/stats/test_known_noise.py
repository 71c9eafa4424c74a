import random
from math import sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.stats.paired import Gaps


def width(gaps):
    low, high = gaps.interval()
    return high - low


@given(
    st.lists(st.tuples(st.floats(-1, 1), st.sampled_from([None, "a", "b"])), min_size=1),
    st.floats(0, 0.5),
)
def test_known_noise_never_makes_a_comparison_surer(pairs, noise):
    differences, labels = zip(*pairs, strict=True)
    plain, aware = Gaps(differences, labels), Gaps(differences, labels, noise)
    (low, high), (wider_low, wider_high) = plain.interval(), aware.interval()
    assert wider_low <= low + 1e-12 and high - 1e-12 <= wider_high
    assert aware.p_value >= plain.p_value - 1e-12
    assert (aware.p_value < 0.05) is not (wider_low <= 0 <= wider_high)


def test_noise_that_the_scores_show_is_not_counted_twice():
    rng, sd, count = random.Random(1), 0.2, 2000
    differences = [rng.gauss(0, sd) - rng.gauss(0, sd) for _ in range(count)]
    plain, aware = (Gaps(differences, [None] * count, noise) for noise in (0, 2 * sd**2))
    assert 1 < width(aware) / width(plain) < 1.03  # Counted twice, it would be 1.41.


def test_noise_that_the_scores_do_not_show_is_added():
    sd, count = 0.2, 2000
    plain, aware = (Gaps([0.005] * count, [None] * count, noise) for noise in (0, 2 * sd**2))
    assert width(aware) == pytest.approx(2 * 1.96 * sqrt(2 * sd**2 / count), rel=0.03)
    assert plain.p_value < 0.05 < aware.p_value
    assert aware.more_needed() > count
