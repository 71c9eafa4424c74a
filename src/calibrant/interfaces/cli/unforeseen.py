"""Failures that nobody foresaw, told in two lines. CALIBRANT_DEBUG=1 brings their tracebacks."""

import logging
import os
import sys
import threading
import warnings

from calibrant.domain.disk import no_room
from calibrant.domain.secrets import masked


def wants_tracebacks() -> bool:
    return bool(os.environ.get("CALIBRANT_DEBUG"))


def briefly(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}\nSet CALIBRANT_DEBUG=1 to see where it arose."


def shorten_tracebacks() -> None:
    """Those that end no command: from a log, another thread, or an object being cleared away."""
    if wants_tracebacks():
        return
    if logging.lastResort:
        logging.lastResort.setFormatter(_Brief())
        logging.lastResort.addFilter(lambda record: not _is_of_ctrl_c(record))
    threading.excepthook = sys.unraisablehook = _log
    # Ctrl-C can come before our work has begun.
    warnings.filterwarnings("ignore", "coroutine .* was never awaited", module=r"calibrant\.")


class _Brief(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info and record.exc_info[1]
        return masked(f"{record.getMessage()} {briefly(error)}" if error else record.getMessage())


def _is_of_ctrl_c(record: logging.LogRecord) -> bool:
    return bool(record.exc_info and isinstance(record.exc_info[1], KeyboardInterrupt))


def _log(failure: "threading.ExceptHookArgs | sys.UnraisableHookArgs") -> None:
    error = failure.exc_value
    if getattr(getattr(failure, "object", None), "__qualname__", "") == "BaseEventLoop.__del__":
        return  # Ctrl-C came while the loop was being made.
    # A temporary file that had no room fails once more as it is closed.
    if error and not (isinstance(error, SystemExit) or no_room(error)):
        logger = logging.getLogger("calibrant")
        logger.error("Something failed in the background.", exc_info=error)
