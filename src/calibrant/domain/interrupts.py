"""Where Ctrl-C may land.

Python raises `KeyboardInterrupt` between any two steps of the main thread, also just after a
lock is taken and just before it is freed. No `with` or `finally` guards those two places.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def interrupt_deferred(meanwhile: Callable[[], object] = lambda: None) -> Iterator[None]:
    """A first Ctrl-C calls `meanwhile`, and is raised as the block ends. A second does not wait."""
    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.getsignal(signal.SIGINT) if is_main else None
    if not callable(usual):
        yield
        return
    is_due = False

    def defer(number: int, frame: FrameType | None) -> None:
        nonlocal is_due
        try:
            usual(number, frame)  # One that raises nothing acts at once.
        except KeyboardInterrupt:
            if is_due:
                # Undone here, since this one can keep the block from ever being left.
                signal.signal(signal.SIGINT, usual)
                raise
            is_due = True
            meanwhile()

    signal.signal(signal.SIGINT, defer)
    try:
        yield
    except GeneratorExit:
        is_due = False  # The block was never left, and its remains are being cleared away.
        raise
    finally:
        if signal.getsignal(signal.SIGINT) is defer:
            signal.signal(signal.SIGINT, usual)
        if is_due:
            raise KeyboardInterrupt
