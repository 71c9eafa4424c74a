from types import SimpleNamespace

import pytest

from calibrant.domain.tuning import HeldOut
from calibrant.features.autofix.applying import can_be_applied


@pytest.mark.parametrize(("gain", "is_offered"), [(-0.06, False), (0.0, True), (0.06, True)])
def test_a_result_that_scored_lower_is_not_offered_though_the_loss_is_unproven(gain, is_offered):
    held_out = HeldOut(
        baseline=0.9,
        tuned=0.9 + gain,
        gain=gain,
        interval=(gain - 0.2, gain + 0.2),
        p_value=0.6,
        test_count=17,
        verdict="no-real-gain",
        summary="",
    )
    loop = SimpleNamespace(id="loop", held_out=held_out, release="bot@2", is_applied=False)
    assert can_be_applied(loop) is is_offered


def test_a_result_with_no_held_out_test_to_measure_it_is_not_offered():
    held_out = SimpleNamespace(gain=None, has_fallen=False)
    loop = SimpleNamespace(
        id="loop", status="completed", held_out=held_out, release="bot@2", is_applied=False
    )
    assert not can_be_applied(loop)
