"""Whether the process that holds a lease is still working."""

import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

HEARTBEAT_SECONDS = 1.0
LEASE_LIFETIME = timedelta(seconds=10)
ABANDONED_AFTER = timedelta(minutes=20)
"""A background run that was begun, and that no worker has seen for this long, has failed."""
MOST_CRASHES = 3
"""Work that this many workers have died on, with no progress, is handed to no more of them."""
KILLS_ITS_WORKERS = (
    f"{MOST_CRASHES} workers in a row have died while doing it, so it may be what kills them: by "
    "taking all their memory, or by a crash in your own code."
)


def new_holder() -> str:
    """A name for one command or worker. A container may start again with its old host and pid."""
    return f"{secrets.token_hex(4)}@{socket.gethostname()}:{os.getpid()}"


@contextmanager
def beating(beat: Callable[[], None], every_seconds: float) -> Iterator[None]:
    """On a thread of its own, since a user's code may hold up the event loop."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(every_seconds):
            beat()

    thread = threading.Thread(target=repeat, name="calibrant-heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def process_of(holder: str) -> str:
    return holder.rpartition("@")[2]


def is_alive(holder: str | None, heartbeat_at: datetime | None) -> bool:
    if holder is None or heartbeat_at is None:
        return False
    return datetime.now(UTC) - heartbeat_at < LEASE_LIFETIME and not _has_exited(holder)


def _has_exited(holder: str) -> bool:
    """Spares the wait for the lease to lapse, where the holder ran on this machine."""
    host, _, pid = process_of(holder).rpartition(":")
    # On Windows, signal 0 is no probe: it interrupts the process.
    if os.name != "posix" or host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
