"""Runs a command for as long as whoever started it lives: `python keeper.py LOCK ORDER`.

Its standard input is a pipe from that process, which the system closes however the process ends,
`kill -9` included. It leads a process group of its own, and takes the whole group down with it.
ORDER is JSON: `command`, and `removal`, a command for what lives outside the group.
"""

import fcntl
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_SECONDS = 5
REMOVAL_SECONDS = 60
NOT_STARTED = 127


def keep(lock_path: str, command: list[str], removal: list[str] | None) -> None:
    is_over = threading.Event()

    def watch() -> None:
        os.read(0, 1)
        is_over.set()

    signal.signal(signal.SIGTERM, lambda *_: is_over.set())
    threading.Thread(target=watch, daemon=True).start()
    lock = _take_over(lock_path)
    remove(removal)
    try:
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=sys.stderr, pass_fds=[lock]
        )
    except OSError as error:
        print(f"{command[0]} cannot be started: {error.strerror}", file=sys.stderr)
        print(NOT_STARTED)
        return
    try:
        while child.poll() is None and not is_over.wait(0.05):
            pass
        os.killpg(0, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_SECONDS)
        child.kill()
        remove(removal)
        print(child.wait(), flush=True)
    finally:
        os.killpg(0, signal.SIGKILL)


def remove(removal: list[str] | None) -> None:
    if removal:
        with suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(
                removal, stdin=subprocess.DEVNULL, capture_output=True, timeout=REMOVAL_SECONDS
            )


def _take_over(path: str) -> int:
    """The command inherits the lock. So while it is held, the group that it names is still ours."""
    lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with suppress(ProcessLookupError, ValueError):
            os.killpg(int(os.pread(lock, 20, 0)), signal.SIGKILL)
        fcntl.flock(lock, fcntl.LOCK_EX)
    os.pwrite(lock, f"{os.getpgrp():20}".encode(), 0)
    return lock


if __name__ == "__main__":
    keep(sys.argv[1], **json.loads(sys.argv[2]))
