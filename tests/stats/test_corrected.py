from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.errors import InputError
from calibrant.stats import corrected_mean, mean_interval
from tests.support import simulation as sim


def lenient_judge(rng, human):
    """Passes every good answer, and three in ten of the bad ones."""
    return np.maximum(human, rng.random(len(human)) < 0.3)


def test_removes_a_judges_bias_and_beats_the_ratings_alone():
    rng = np.random.default_rng(0)
    human = (rng.random(500) < 0.5).astype(float)
    judge = lenient_judge(rng, human)
    coverage, worth = sim.correction_on_splits(rng, human, judge, 300)
    assert judge.mean() - human.mean() > 0.1
    assert coverage >= 0.94
    assert worth >= 1.7
    corrected = corrected_mean(human[:100], judge[:100], judge[100:])
    plain = mean_interval(human[:100])
    assert corrected.high - corrected.low < 0.85 * (plain.high - plain.low)


def test_a_constant_judge_leaves_the_mean_of_the_ratings():
    human = np.linspace(0.2, 1, 50)
    corrected = corrected_mean(human, [0.7] * 50, [0.7] * 500)
    assert vars(corrected) == pytest.approx(vars(mean_interval(human)), abs=0.002)


def test_the_judges_scale_does_not_matter():
    rng = np.random.default_rng(0)
    judge = rng.random(200)
    human = (rng.random(40) < judge[:40]).astype(float)
    rescaled = corrected_mean(human, 1 + 4 * judge[:40], 1 + 4 * judge[40:])
    assert vars(rescaled) == pytest.approx(vars(corrected_mean(human, judge[:40], judge[40:])))


def test_probabilities_undo_a_sample_picked_for_disagreement():
    rng = np.random.default_rng(0)
    human = (rng.random(500) < 0.6).astype(float)
    judge = lenient_judge(rng, human)
    chance = np.where(human == judge, 0.15, 0.9)
    weighted, naive = [], []
    for _ in range(100):
        rated = rng.random(500) < chance
        sample = human[rated], judge[rated], judge[~rated]
        weighted.append(corrected_mean(*sample, probabilities=chance[rated]))
        naive.append(corrected_mean(*sample).estimate)
    assert fmean(naive) < human.mean() - 0.15
    assert fmean(each.estimate for each in weighted) == pytest.approx(human.mean(), abs=0.015)
    assert fmean(sim.covers(each, human.mean()) for each in weighted) >= 0.94


def test_covers_only_if_told_of_groups():
    rng, groups = np.random.default_rng(0), sim.group_labels("groups of 5", 400)
    told, untold = [], []
    for _ in range(150):
        human = sim.passes(rng, groups, 0.6, 1)
        judge = lenient_judge(rng, human[::5])[groups]
        sample = human[:100], judge[:100], judge[100:]
        told.append(corrected_mean(*sample, groups[:100], unrated_groups=groups[100:]))
        untold.append(corrected_mean(*sample))
    assert fmean(sim.covers(each, 0.6) for each in told) >= 0.94
    assert fmean(sim.covers(each, 0.6) for each in untold) < 0.8


def test_a_rating_is_worth_nearly_two_on_nq301(shared_data):
    human, judge, _ = sim.rated_rows(shared_data / "nq301", "gpt-4")
    coverage, worth = sim.correction_on_splits(np.random.default_rng(0), human, judge, 1000)
    assert coverage >= 0.94
    assert worth >= 1.8


def test_covers_on_summevals_most_lopsided_criterion(shared_data):
    human, judge, _ = sim.rated_rows(shared_data / "summeval", "gpt-4o", "fluency")
    assert sim.correction_on_splits(np.random.default_rng(0), human, judge, 300)[0] >= 0.94


@given(
    st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1), st.floats(0.01, 1)), min_size=1),
    st.lists(st.floats(0, 1)),
)
def test_stays_within_bounds(rated, unrated):
    human, judge, chances = zip(*rated, strict=True)
    estimate = corrected_mean(human, judge, unrated, probabilities=chances)
    assert 0 <= estimate.low <= estimate.estimate <= estimate.high <= 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"human": [5, 3]}, "Rescale them first"),
        ({"judge_on_rated": [1]}, "judge_on_rated has 1 values but human has 2"),
        ({"judge_on_unrated": [float("nan")]}, r"judge_on_unrated\[0\] is nan"),
        ({"probabilities": [0.5, 0]}, r"probabilities\[1\] is 0"),
        ({"unrated_groups": ["a", "b"]}, "unrated_groups has 2 values"),
    ],
)
def test_says_what_is_wrong_with_its_input(change, message):
    arguments = {"human": [1, 0], "judge_on_rated": [1, 1], "judge_on_unrated": [0]}
    with pytest.raises(InputError, match=message):
        corrected_mean(**arguments | change)
