"""Whether the process that holds a run is still working on it."""

import os
import socket
from datetime import UTC, datetime, timedelta

HEARTBEAT_SECONDS = 1.0
LEASE_LIFETIME = timedelta(seconds=10)


def this_holder() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def is_alive(holder: str | None, heartbeat_at: datetime | None) -> bool:
    if holder is None or heartbeat_at is None:
        return False
    return datetime.now(UTC) - heartbeat_at < LEASE_LIFETIME and not _has_exited(holder)


def _has_exited(holder: str) -> bool:
    """Spares the wait for the lease to lapse, where the holder ran on this machine."""
    host, _, pid = holder.rpartition(":")
    # On Windows, signal 0 is no probe: it interrupts the process.
    if os.name != "posix" or host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
