"""Standard output and error, where they lead to a file or a pipe, which can fill or close."""

import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

from calibrant.interfaces.cli.invocation import ExitCode

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def prepare_streams(*, for_json: bool) -> None:
    """With `for_json`, what users' C libraries and child processes print goes to standard error."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed before the program began.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", closefd=False))
    if for_json:
        ours = os.dup(sys.stdout.fileno())
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        sys.stdout = _as_text(_Results(ours, "w"), "utf-8")
    elif not sys.stdout.isatty():
        sys.stdout = _as_text(_Results(sys.stdout.fileno(), "w", False), sys.stdout.encoding)
    if not sys.stderr.isatty():
        sys.stderr = _as_text(_Remarks(sys.stderr.fileno(), "w", False), sys.stderr.encoding)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


class _Remarks(io.FileIO):
    """Paid work does not stop because its log cannot be written."""

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(memoryview(data))


class _Results(io.FileIO):
    """The first failure ends the command. What is printed after that is dropped."""

    _has_failed = False

    def write(self, data: "ReadableBuffer", /) -> int:
        if self._has_failed:
            return len(memoryview(data))
        try:
            return super().write(data)
        except OSError as error:
            self._has_failed = True
            if not isinstance(error, BrokenPipeError):  # A reader such as `head` has had enough.
                print(
                    f"Error: Standard output cannot be written: {error.strerror}. Free some space "
                    "on its disk, or send it elsewhere. What was finished is kept.",
                    file=sys.stderr,
                )
            raise SystemExit(ExitCode.STOPPED_EARLY) from None


def _as_text(file: io.FileIO, encoding: str) -> TextIO:
    return io.TextIOWrapper(io.BufferedWriter(file), encoding, line_buffering=True)
