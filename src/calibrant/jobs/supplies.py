"""What a worker supplies to a run beyond its stored plan."""

from calibrant.features.runs.job import InProcess
from calibrant.features.workspaces.caller import Caller
from calibrant.store.runs import StoredRun


def in_process_for(caller: Caller, stored: StoredRun) -> InProcess:
    return InProcess()
