from itertools import product
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from calibrant.errors import InputError
from calibrant.stats import paired_difference
from calibrant.stats.paired import Gaps
from tests.support import simulation as sim

SCORES = st.floats(0, 1) | st.sampled_from([0, 0.5, 1])


def gaps(differences):
    return Gaps(differences, [None] * len(differences))


@pytest.mark.parametrize("n", [10, 30, 100])
def test_covers_and_gives_few_false_verdicts_on_passes_and_failures(n):
    outcomes, rates = sim.PairedOutcomes(n), [0, 0.02, 0.05, 0.1, 0.16, 0.25, 0.5]
    assert min(outcomes.coverage(win, loss) for win, loss in product(rates, rates)) >= 0.945
    assert max(1 - outcomes.coverage(rate, rate) for rate in rates) <= 0.05


@pytest.mark.parametrize("layout", ["groups of 5", "5 groups", "a few large, many single"])
def test_gives_few_false_verdicts_with_groups(layout):
    rng, groups = np.random.default_rng(0), sim.group_labels(layout, 100)

    def run():
        return sim.passes(rng, groups, 0.5, 0.5).tolist()

    labels = groups.tolist()
    assert (
        fmean(sim.is_verdict(paired_difference(run(), run(), labels)) for _ in range(500)) <= 0.06
    )


def test_identical_scores_still_leave_room_for_a_difference():
    estimate = paired_difference([1] * 30, [1] * 30)
    assert (estimate.estimate, estimate.p_value) == (0, 1)
    # A system that fails one test in ten passes thirty in a row 4% of the time.
    assert estimate.low == -estimate.high < -0.1


@pytest.mark.parametrize("n", [10, 30, 1000])
def test_six_wins_without_a_loss_decide_and_five_do_not(n):
    assert gaps([1] * 6 + [0] * (n - 6)).p_value < 0.05 < gaps([1] * 5 + [0] * (n - 5)).p_value


def test_decides_a_small_consistent_gain_but_claims_little_of_it():
    rng = np.random.default_rng(0)
    b = rng.uniform(0.1, 0.8, 20)
    estimate = paired_difference(b + rng.normal(0.03, 0.01, 20), b)
    assert estimate.p_value < 0.001
    assert 0 < estimate.low < 0.01


def test_rounding_is_no_difference():
    estimate = paired_difference([0.1 + 0.2] * 100, [0.3] * 100)
    assert (estimate.estimate, estimate.p_value) == (0, 1)


def test_nears_the_paired_t_test_on_a_large_sample():
    a, b = np.random.default_rng(0).random((2, 5000))
    estimate, textbook = paired_difference(a, b), stats.ttest_rel(a, b)
    assert estimate.p_value == pytest.approx(textbook.pvalue, abs=0.01)
    assert (estimate.low, estimate.high) == pytest.approx(textbook.confidence_interval(), abs=2e-4)


@given(
    st.lists(st.tuples(SCORES, SCORES, st.none() | st.integers(0, 9)), min_size=1, max_size=40),
    st.sampled_from([1, 0.5, 0.01, 0]),
)
def test_p_value_and_interval_agree_and_mirror(rows, handicap):
    a, b, groups = zip(*rows, strict=True)
    b = [score * handicap for score in b]
    forward, backward = paired_difference(a, b, groups), paired_difference(b, a, groups)
    assert forward.estimate == pytest.approx(fmean(a) - fmean(b), abs=2e-9)
    assert -1 <= forward.low <= forward.estimate <= forward.high <= 1
    assert sim.is_verdict(forward) == (forward.p_value < 0.05)
    assert (backward.low, backward.high, backward.p_value) == pytest.approx(
        (-forward.high, -forward.low, forward.p_value), abs=1e-8
    )


@pytest.mark.parametrize(("wins", "losses", "n"), [(8, 4, 30), (1, 0, 40), (3, 0, 10)])
def test_the_tests_said_to_be_needed_decide_at_least_four_times_in_five(wins, losses, n):
    seen = [1] * wins + [-1] * losses + [0] * (n - wins - losses)
    total, rng = n + gaps(seen).more_needed(), np.random.default_rng(0)
    power = fmean(gaps(rng.choice(seen, total).tolist()).p_value < 0.05 for _ in range(300))
    # The normal approximation errs on the safe side when every change goes one way.
    assert 0.75 <= power <= 0.95


def test_no_number_of_tests_decides_a_gap_of_zero():
    assert gaps([1, -1, 0]).more_needed() is None


def test_refuses_lists_of_different_lengths():
    with pytest.raises(InputError, match="b has 3 values but a has 2"):
        paired_difference([1, 0], [1, 0, 1])
