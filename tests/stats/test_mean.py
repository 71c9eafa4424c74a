import subprocess
import sys
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from calibrant.errors import InputError
from calibrant.stats import mean_interval
from tests.support import simulation as sim


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.parametrize("n", [10, 30, 100])
@pytest.mark.parametrize(("top", "least"), [(1, 0.95), (0.99, 0.945)])
def test_covers_at_every_pass_rate(n, top, least):
    coverage = sim.exact_mean_coverage(n, np.linspace(0.5, 0.98, 97), top)
    assert min(coverage) >= least
    assert fmean(coverage) >= 0.95


@pytest.mark.parametrize("layout", ["groups of 5", "half in one group", "sizes 1, 2, 3, ..."])
@pytest.mark.parametrize(("rate", "correlation"), [(0.5, 0.3), (0.7, 1), (0.95, 1)])
def test_covers_with_groups(layout, rate, correlation):
    rng, groups = np.random.default_rng(0), sim.group_labels(layout, 100)
    samples = (sim.passes(rng, groups, rate, correlation).tolist() for _ in range(400))
    labels = groups.tolist()
    assert fmean(sim.covers(mean_interval(each, labels), rate) for each in samples) >= 0.93


@pytest.mark.parametrize(("n", "rate"), [(10, 0.5), (30, 0.95), (100, 0.8)])
def test_covers_continuous_scores(n, rate):
    rng = np.random.default_rng(0)
    samples = (sim.graded(rng, n, rate, 1) for _ in range(600))
    assert fmean(sim.covers(mean_interval(each), rate) for each in samples) >= 0.93


@pytest.mark.parametrize("n", [100, 1000])
def test_is_hardly_wider_than_the_textbook_interval(n):
    for scores in (np.tile([0, 1], n // 2), np.linspace(0, 1, n)):
        assert width(mean_interval(scores)) <= 1.1 * 2 * 1.96 * scores.std() / n**0.5


def test_passes_and_failures_get_the_exact_interval():
    estimate = mean_interval([True] * 27 + [False] * 3)
    exact = stats.binomtest(27, 30).proportion_ci()
    assert (estimate.estimate, estimate.low, estimate.high) == pytest.approx((0.9, *exact))


@pytest.mark.parametrize("scores", [[1, 0, 1, 1, 1, 1], [0.2, 0.9, 0.8, 1, 0.5, 0.7]])
def test_copies_within_a_group_add_no_certainty(scores):
    copied = mean_interval(scores * 5, groups=list(range(6)) * 5)
    assert vars(copied) == pytest.approx(vars(mean_interval(scores)))


def test_a_label_of_none_stands_alone():
    scores = [0.2, 0.9, 0.8, 1, 0.5, 0.7] * 5
    assert mean_interval(scores, [None] * 30) == mean_interval(scores)


@given(st.lists(st.tuples(st.floats(0, 1), st.none() | st.integers(0, 4)), min_size=1))
def test_the_plain_mean_lies_inside_an_interval_within_bounds(rows):
    scores, groups = zip(*rows, strict=True)
    estimate = mean_interval(scores, groups)
    assert estimate.estimate == pytest.approx(fmean(scores))
    assert 0 <= estimate.low <= estimate.estimate <= estimate.high <= 1
    assert width(estimate) > 0


def test_takes_arrays_and_generators_and_gives_plain_floats():
    expected = mean_interval([1, 0, 1, 1], ["a", "a", "b", "c"])
    from_arrays = mean_interval(np.array([True, False, True, True]), np.array(list("aabc")))
    assert from_arrays == expected == mean_interval(iter([1, 0, 1, 1]), iter("aabc"))
    assert {type(value) for value in vars(from_arrays).values()} == {float}


def test_forgives_rounding_at_the_bounds():
    assert mean_interval([1 + 1e-15, -1e-15]) == mean_interval([1, 0])


@pytest.mark.parametrize(
    ("scores", "groups", "message"),
    [
        ([], None, "scores is empty"),
        ([1, float("nan")], None, r"scores\[1\] is nan"),
        ([None], None, r"scores\[0\] is None"),
        (["1"], None, "not a finite number"),
        ([1, 4], None, r"scores\[1\] is 4, but scores run from 0 to 1"),
        (0.5, None, "must be a list or an array"),
        (np.ones((3, 2)), None, "not a finite number"),
        ([1, 0], ["a"], "groups has 1 values but scores has 2"),
        ([1, 0], ["a", float("nan")], "cannot name a group"),
        ([1, 0], [["a"], ["b"]], "cannot name a group"),
    ],
)
def test_says_what_is_wrong_with_its_input(scores, groups, message):
    with pytest.raises(InputError, match=message) as raised:
        mean_interval(scores, groups)
    assert isinstance(raised.value, ValueError)


def test_needs_neither_numpy_nor_scipy():
    code = "import sys, calibrant.stats; assert not {'numpy', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
