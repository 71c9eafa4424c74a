"""What a run is supplied with, beyond its stored plan, by whoever takes it up."""

from calibrant.features.runs.assignment import options_of
from calibrant.features.runs.job import InProcess
from calibrant.features.workspaces.caller import Caller
from calibrant.store.runs import StoredRun


def in_process_for(caller: Caller, stored: StoredRun) -> InProcess:
    run, target_id = stored.run, stored.plan.external_target
    if stored.plan.until_decided:
        from calibrant.features.reports.refereeing import StoreReferee

        lanes = options_of(stored).concurrency
        return InProcess(referee=StoreReferee(caller.workspace, stored.launch_id, lanes))
    if target_id is None:
        return InProcess()
    from calibrant.features.external.live import LiveSystem

    return InProcess(system=LiveSystem(caller.workspace, target_id, run.suite_id, run.suite))
