"""A worker's chore: settling the batches that cancelled or stopped runs have at a provider."""

from dataclasses import dataclass, field
from time import monotonic

from calibrant.domain.progress import Listener
from calibrant.features.runs.batching.leftovers import look_at_leftovers
from calibrant.features.runs.batching.watching import poll_delay
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.station import Station
from calibrant.store.batches import left_behind
from calibrant.store.database import Database
from calibrant.store.workspaces import workspace_by_id


@dataclass
class _Polling:
    """Of one run, in this worker."""

    since: float
    due_at: float
    listener: Listener = field(default_factory=Listener)
    """Kept, so that a notice is logged once."""


_by_run: dict[tuple[str, str], _Polling] = {}


def tend_leftovers(database: Database) -> None:
    runs = left_behind(database)
    for gone in _by_run.keys() - set(runs):
        del _by_run[gone]
    for workspace_id, run_id in runs:
        now, here = monotonic(), Station.current
        polling = _by_run.setdefault((workspace_id, run_id), _Polling(now, now))
        if here is None or now < polling.due_at:
            continue
        polling.due_at = now + poll_delay(now - polling.since)
        workspace = workspace_by_id(database, workspace_id)
        if (stored := workspace.runs.get(run_id)) and stored.run.finished_at:
            look_at_leftovers(Caller(workspace, polling.listener, here.folder), stored)
