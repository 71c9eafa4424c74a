"""Ctrl-C at a chosen moment."""

import itertools
import signal
import sys
from contextlib import contextmanager


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


@contextmanager
def ctrl_c_at(step):
    """Steps are where Python looks for signals: as a function begins, or a built-in returns."""
    steps, pressed = itertools.count(1), []

    def count(_frame, event, _argument):
        if event in ("call", "c_return") and next(steps) == step:
            pressed.append(step)
            ctrl_c()

    sys.setprofile(count)
    try:
        yield pressed
    finally:
        sys.setprofile(None)
