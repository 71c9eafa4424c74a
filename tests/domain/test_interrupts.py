import signal

import pytest

from calibrant.domain.interrupts import interrupt_deferred
from tests.support.interrupts import ctrl_c


@pytest.mark.parametrize(("presses", "expected"), [(1, ["told", "ended"]), (2, ["told"])])
def test_only_a_first_ctrl_c_waits_for_the_outermost_block(presses, expected):
    usual, events = signal.getsignal(signal.SIGINT), []
    with pytest.raises(KeyboardInterrupt), interrupt_deferred(lambda: events.append("told")):
        for _ in range(presses):
            with interrupt_deferred():
                ctrl_c()
        events.append("ended")
    assert events == expected
    assert signal.getsignal(signal.SIGINT) is usual


def test_a_block_that_a_second_ctrl_c_kept_from_ending_raises_nothing_later():
    usual, never_left = signal.getsignal(signal.SIGINT), interrupt_deferred()
    never_left.__enter__()
    ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
    assert signal.getsignal(signal.SIGINT) is usual
    never_left.gen.close()
