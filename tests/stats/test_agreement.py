import random

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from calibrant.stats.agreement import krippendorff_alpha, quadratic_kappa, rho_gain, spearman
from tests.support.fuzzing import examples
from tests.support.simulation import covers

levels = st.integers(0, 4)
pairs = st.lists(st.tuples(levels, levels), min_size=1, max_size=25)
quick = examples(40)


def is_sound(found):
    return -1 <= found.low <= found.estimate <= found.high <= 1


@quick
@given(pairs)
def test_rho_and_kappa_are_those_of_scipy_and_scikit_learn(rows):
    a, b = (np.array(side) for side in zip(*rows, strict=True))
    rho, kappa = spearman(a / 4, b / 4), quadratic_kappa(a / 4, b / 4, 5)
    if len(set(a)) == 1 or len(set(b)) == 1:
        assert rho is None
    else:
        assert rho.estimate == pytest.approx(spearmanr(a, b).statistic) and is_sound(rho)
    if len({*a, *b}) == 1:
        assert kappa is None
    else:
        expected = cohen_kappa_score(a, b, weights="quadratic", labels=range(5))
        assert kappa.estimate == pytest.approx(expected) and is_sound(kappa)


@quick
@given(st.lists(st.lists(levels, min_size=2, max_size=4), min_size=1, max_size=15))
def test_alpha_is_that_of_the_krippendorff_package(units):
    alpha = krippendorff_alpha([[level / 4 for level in unit] for unit in units])
    if len({level for unit in units for level in unit}) == 1:
        assert alpha is None
    else:
        table = np.array([unit + [np.nan] * (4 - len(unit)) for unit in units]).T
        expected = krippendorff.alpha(table, level_of_measurement="interval")
        assert alpha.estimate == pytest.approx(expected) and is_sound(alpha)


def test_kappa_moves_scores_to_the_nearest_level():
    assert quadratic_kappa([0.1, 0.3, 0.9, 0.375], [0, 0.25, 1, 0.5], 5).estimate == 1


def test_scores_that_differ_by_rounding_tie():
    assert spearman([0.1 + 0.2, 0.3, 1], [0, 0, 1]).estimate == pytest.approx(1)


def test_perfect_agreement_on_few_rows_is_not_certain():
    scores = [0, 1] * 15
    assert 0.7 < spearman(scores, scores).low < 0.85 < spearman(scores * 4, scores * 4).low


def correlated(rng, count):
    human = [rng.gauss(0, 1) for _ in range(count)]
    return [score + rng.gauss(0, 1) for score in human], human


def test_copies_within_a_group_do_not_narrow_the_interval():
    judge, human = correlated(random.Random(0), 30)
    alone, copied = spearman(judge, human), spearman(judge * 10, human * 10, [*range(30)] * 10)
    naive = spearman(judge * 10, human * 10)
    assert (copied.high - copied.low) / (alone.high - alone.low) > 0.8
    assert (naive.high - naive.low) / (alone.high - alone.low) < 0.5
    assert spearman(judge, human, ["one"] * 30).low == -1


def test_the_interval_covers_and_a_rubric_that_is_no_better_is_seldom_a_gain():
    rng, truth = random.Random(1), 6 / np.pi * np.arcsin(0.5**0.5 / 2)
    hits = gains = 0
    for _ in range(200):
        judge, human = correlated(rng, 20)
        hits += covers(spearman(judge, human), truth)
        gain = rho_gain(judge, [score + rng.gauss(0, 1) for score in human], human)
        gains += gain.estimate > 0 and gain.p_value / 2 < 0.1
    assert hits >= 188 and 4 <= gains <= 24
