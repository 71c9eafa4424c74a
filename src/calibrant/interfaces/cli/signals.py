"""What the program makes of Ctrl-C and SIGTERM."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

ECHO_SECONDS = 1.0
"""A terminal signals every process in it, and a launcher may pass the same signal on as well."""


def take_over_signals() -> None:
    """An echo of a Ctrl-C must not cut its orderly stop short."""
    last_at = -math.inf

    def interrupt(_number: int, _frame: FrameType | None) -> None:
        nonlocal last_at
        if (now := time.monotonic()) - last_at >= ECHO_SECONDS:
            last_at = now
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    # A CI job is ended with SIGTERM, which deserves the same orderly stop as Ctrl-C.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))


@contextmanager
def interrupt_unwrapped() -> Iterator[None]:
    """A Ctrl-C that lands while a class is being built comes out as another error.

    Python names it as the cause. Pydantic keeps only its name, at the end of a message.
    """
    try:
        yield
    except Exception as error:
        is_named = str(error).rstrip().endswith("KeyboardInterrupt:")
        if is_named or isinstance(error.__cause__, KeyboardInterrupt):
            raise KeyboardInterrupt from error
        raise
