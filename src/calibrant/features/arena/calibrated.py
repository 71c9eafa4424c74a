"""Whether a run's scores are anchored to people firmly enough to change what is live."""

from calibrant.domain.graduation import CalibrationStatus
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace


def calibration_status(workspace: Workspace, stored: StoredRun) -> tuple[CalibrationStatus, str]:
    """And a sentence that says why."""
    if not any(scorer.judge for scorer in stored.run.scorers):
        return "no-judge", "No scorer uses a judge, so there is none to calibrate."
    return "uncalibrated", "The suite is not calibrated: nobody has rated its judge's verdicts."
