import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.stats.multiple import holm


def test_holm_steps_down_and_never_reorders():
    corrected = holm([0.04, 0.01, 0.03, 0.005, 0.9])
    assert [each.p_value for each in corrected] == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


@given(st.lists(st.integers(0, 997).map(lambda n: n / 9973), max_size=8))
def test_each_level_gives_the_corrected_verdict(p_values):
    for raw, corrected in zip(p_values, holm(p_values), strict=True):
        assert (raw < corrected.alpha) == (corrected.p_value < 0.05)
