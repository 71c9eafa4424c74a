"""What the process that commands are forked from loads, and the waits that it shortens."""

import os
from datetime import timedelta
from importlib import import_module

from calibrant.features.runs.batching import watching
from calibrant.interfaces.cli.main import main
from calibrant.net import retries

__all__ = ["main"]

os.environ["BATCH_SERVER_KEY"] = "stand-in-key-0123"
retries.FIRST_BACKOFF = 0.005
watching.FIRST_POLL_SECONDS = 0.01
watching.SHOW_UP_WITHIN = timedelta(seconds=0.2)

for name in ("operations.catalogue", "systems.rag", "jobs.worker"):
    import_module(f"calibrant.{name}")
