"""What the process that commands are forked from loads, and the waits that it shortens."""

import json
import os
import ssl
from datetime import timedelta
from importlib import import_module
from pathlib import Path

from calibrant.features.runs.batching import watching
from calibrant.interfaces.cli import signals
from calibrant.interfaces.cli.main import main
from calibrant.net import guard, retries

__all__ = ["main", "signals", "trust_the_rival"]

os.environ["BATCH_SERVER_KEY"] = "stand-in-key-0123"
retries.FIRST_BACKOFF = 0.005
watching.FIRST_POLL_SECONDS = 0.01
watching.SHOW_UP_WITHIN = timedelta(seconds=0.2)

for name in ("operations.catalogue", "systems.rag", "jobs.worker"):
    import_module(f"calibrant.{name}")


def trust_the_rival():
    """Where a folder names a live target, the guard allows that port on loopback alone."""
    if not (path := Path("rival.json")).exists():
        return
    rival = json.loads(path.read_text())

    async def resolver(host):
        return ["127.0.0.1"]

    guard.default_guard = guard.Guard(
        resolver=resolver,
        is_allowed="127.0.0.1".__eq__,
        ssl_context=ssl.create_default_context(cadata=rival["certificate"]),
        ports=(rival["port"],),
    )
