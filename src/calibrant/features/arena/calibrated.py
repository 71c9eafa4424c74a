"""Whether a run's scores are anchored to people firmly enough to change what is live."""

from collections.abc import Sequence

from calibrant.domain.calibration import FEWEST_TO_NOMINATE
from calibrant.domain.graduation import CalibrationStatus
from calibrant.domain.run import WHOLE
from calibrant.features.calibration.evidence import ScorerCalibration, calibration_of
from calibrant.features.reports.formats import wording
from calibrant.features.reports.outcome import summary_of
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

_RUNS_LOOKED_AT = 50


def calibration_status(
    workspace: Workspace, stored: StoredRun, others: Sequence[StoredRun]
) -> tuple[CalibrationStatus, str]:
    """And a sentence that says why. Ratings of `others` count, if graded as this run was."""
    # A scorer that was skipped throughout has no score to doubt, and none that anyone could rate.
    by_scorer = summary_of(workspace, stored).by_scorer
    applied = {each.key for each in by_scorer if each.scored_count or each.failed_count}
    judged = [scorer for scorer in stored.run.scorers if scorer.judge and scorer.key in applied]
    if not judged:
        return "no-judge", "No scorer uses a judge, so there is none to calibrate."
    unchecked, findings = {scorer.key: scorer for scorer in judged}, []
    for run in [stored, *others[:_RUNS_LOOKED_AT], *_rescorings(workspace, stored)]:
        alike = {
            scorer.key
            for scorer in run.run.scorers
            if scorer.key in unchecked and scorer.grades_like(unchecked[scorer.key])
        }
        for found in calibration_of(workspace, run).scorers if alike else ():
            if found.scorer_key in alike and (finding := _how_anchored(found)):
                findings.append(finding)
                unchecked.pop(found.scorer_key, None)
    if not unchecked:
        return "calibrated", f"The suite is calibrated: {'; '.join(findings)}."
    return "uncalibrated", (
        f"The suite is not calibrated: on no run of it has the judge of "
        f"{wording.some_of(list(unchecked))} been shown to agree with people, which takes "
        f"{FEWEST_TO_NOMINATE} rated answers or more."
    )


def _rescorings(workspace: Workspace, stored: StoredRun) -> list[StoredRun]:
    """A judge may have been measured only in a run that tried it out, which is incidental."""
    latest = workspace.runs.latest(_RUNS_LOOKED_AT, suite=stored.run.suite, incidental=True)
    return [each for each in latest if each.run.rescored_from and each.run.status in WHOLE]


def _how_anchored(found: ScorerCalibration) -> str | None:
    """Few judges reach the bar for nomination, so agreement that is beyond chance will do."""
    agreement = found.agreement
    if found.is_default_judge:
        return f"{found.scorer_key} has the nominated judge, {found.judge}"
    if agreement and agreement.n >= FEWEST_TO_NOMINATE and (agreement.interval or (0,))[0] > 0:
        rho = wording.estimate(agreement.rho, agreement.interval)
        return f"on {found.scorer_key}, rho with people is {rho} over {agreement.n:,} answers"
    return None
