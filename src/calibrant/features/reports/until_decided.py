"""What `--until-decided` can be combined with, and setting it going in this process."""

from collections.abc import Sequence

from calibrant.errors import InputError
from calibrant.features.reports.gating import GateOptions
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.store.runs import StoredRun


def check_decidable(
    systems: Sequence[str],
    calls: CallOptions,
    gate: GateOptions,
    resumed: Sequence[StoredRun] = (),
) -> None:
    _refuse_batch(calls)
    if gate.fail_under is not None:
        raise InputError(
            "--fail-under is a floor on the whole suite, and --until-decided may take only part "
            "of it. Leave out one of the two.",
            field="failUnder",
        )
    if gate.baselines and (len(gate.baselines) > 1 or gate.baselines[0] not in systems):
        raise InputError(
            "With --until-decided, the baseline is one of the two systems being run: "
            f"{' or '.join(systems)}.",
            field="baseline",
        )
    if resumed and (len(resumed) != 2 or resumed[0].run.order_seed is None):
        raise InputError(
            f"Run {resumed[0].run.id} is not one of a pair begun with --until-decided, so it "
            "cannot stop early. Leave that out to finish it, or leave out --resume to start anew.",
            field="untilDecided",
        )


def appoint_referee(launch: Launch) -> None:
    """One for both runs, if they are to stop at a verdict."""
    referee = None
    if any(job.plan.until_decided for job in launch.jobs):
        from calibrant.features.reports.refereeing import StoreReferee

        runs = launch.runs()
        _refuse_batch(launch.options)  # A retry has not been through `check_decidable`.
        referee = StoreReferee(
            launch.caller.workspace, runs[0].launch_id, launch.options.concurrency
        )
    for job in launch.jobs:
        job.referee = referee


def _refuse_batch(calls: CallOptions) -> None:
    if calls.batch:
        raise InputError(
            "A batch buys all its verdicts at once, so --until-decided could save none. "
            "Leave out one of the two.",
            field="batch",
        )
