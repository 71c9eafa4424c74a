"""Ctrl-C at a chosen moment."""

import gc
import itertools
import signal
import sys
from unittest.mock import patch


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def interrupt_at_each_step(action, check):
    """Does `action` again and again, and `check` while each `KeyboardInterrupt` is in hand.

    Steps are where Python looks for signals: as a function begins, or a built-in returns.
    Gives how many interruptions there were.
    """
    interruptions = 0
    # Python drops one that lands in a finaliser, and tells this hook.
    with patch.object(sys, "unraisablehook", lambda _: None):
        for step in itertools.count(1):
            try:
                if not _reaches(step, action):
                    break
            except KeyboardInterrupt:
                interruptions += 1
                check()
    return interruptions


def _reaches(step, action):
    steps = itertools.count(1)

    def count(_frame, event, _argument):
        if event in ("call", "c_return") and next(steps) == step:
            ctrl_c()

    gc.disable()  # Other tests' finalisers are no steps of this action.
    try:
        sys.setprofile(count)
        action()
    finally:
        sys.setprofile(None)
        gc.enable()
    return next(steps) > step
