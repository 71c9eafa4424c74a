"""The batches of runs that have ended, which no command or workflow is waiting for."""

from calibrant.errors import CalibrantError
from calibrant.features.runs.batching.watching import Watch
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.features.runs.resuming import with_current_project
from calibrant.features.workspaces.caller import Caller
from calibrant.store.batches import has_open_batch
from calibrant.store.runs import StoredRun


def cancel_batches(caller: Caller, stored: StoredRun) -> StoredRun:
    """Of a run that was just cancelled, without waiting for the provider. Gives the run anew."""
    run, workspace = stored.run, caller.workspace
    if run.status != "cancelled" or not has_open_batch(workspace.database, stored.number):
        return stored
    if not look_at_leftovers(caller, stored):
        caller.listener.notice(
            f"The batch of run {run.id} has not ended yet. A worker, or the run's own command, "
            f"will keep what it finished; with neither, repeat `calibrant cancel {run.id}` later."
        )
    return workspace.runs.get(run.id) or stored


def look_at_leftovers(caller: Caller, stored: StoredRun) -> bool:
    """Cancel a cancelled run's batches, and collect those that are final. True if none is left."""
    run, launch = stored.run, Launch(caller, CallOptions())
    try:
        grading = with_current_project(caller, stored).model_copy(update={"system": None})
        job = launch.build(run.system, grading, run.threshold)
        watch = Watch(caller.workspace, caller.listener, job, stored, stored.attempt, launch.cache)
        return wait_for(watch.look(cancel=run.status == "cancelled"))
    except CalibrantError as error:
        caller.listener.notice(f"The batch of run {run.id} could not be reached. {error.message}")
        return False
