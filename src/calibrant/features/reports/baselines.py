"""Choosing a run's baseline, and making it fit to be compared with."""

from collections.abc import Iterable, Sequence

from calibrant.domain.case import Case, identity
from calibrant.domain.findings import RunSummary
from calibrant.domain.run import grading_of
from calibrant.errors import InputError, RunStoppedError
from calibrant.features.reports.outcome import summary_of
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.features.runs.rescoring import has_other_references, rescore_like
from calibrant.features.workspaces.caller import Caller
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

TOLERATED_LOSS = 0.05
"""The share of a run's results that re-scoring it for a gate may leave without a verdict."""


def choose_baseline(
    workspace: Workspace, baselines: Sequence[StoredRun], system: str, tests: Iterable[Case]
) -> StoredRun:
    """The only one, or of several the one for the same system. Asked before any call is made."""
    fitting = [b for b in baselines if b.run.system == system or len(baselines) == 1]
    if not fitting:
        names = ", ".join(repr(baseline.run.system) for baseline in baselines)
        raise InputError(
            f"The baselines are runs of {names}, and none is of {system!r}. "
            "Give one baseline for all the systems, or one for each.",
            field="baseline",
        )
    baseline = fitting[0]
    if baseline.run.status != "completed":
        raise InputError(
            f"The baseline {baseline.run.id} is {baseline.run.status}, not completed. "
            f"Finish it with `calibrant retry {baseline.run.id}`, or choose another.",
            field="baseline",
        )
    asked = set(map(identity, workspace.runs.tests(baseline)))
    if not any(identity(case) in asked for case in tests):
        raise InputError(
            f"The baseline {baseline.run.id} (suite {baseline.run.suite!r}) has no test in common "
            "with this run: none has the same id and question. Choose a run of the same suite.",
            field="baseline",
        )
    return baseline


def graded_alike(
    caller: Caller, candidate: StoredRun, baseline: StoredRun, options: CallOptions
) -> tuple[StoredRun, StoredRun]:
    """The two runs, re-scored as far as it takes for their scores to mean the same."""
    workspace = caller.workspace
    if (
        grading_of(baseline.run) != grading_of(candidate.run)
        or has_other_references(workspace, baseline, candidate)
        or _keys_with_several_judges(workspace, baseline, candidate)
    ):
        caller.listener.notice(
            f"The judge, a scorer or a reference has changed since the baseline {baseline.run.id}, "
            "so its stored answers are re-scored first."
        )
        baseline = _rescored(caller, baseline, candidate, candidate, options)
    if _keys_with_several_judges(workspace, baseline, candidate):
        caller.listener.notice(
            f"Run {candidate.run.id} holds verdicts of a model that its judge's server has since "
            "replaced, so it is gated as re-scored."
        )
        return _rescored(caller, candidate, baseline, candidate, options), baseline
    return candidate, baseline


def prepare_rescoring_like(
    caller: Caller, source: StoredRun, model: StoredRun, options: CallOptions
) -> Launch:
    launch = Launch(caller, options)
    rescore_like(launch, source, model, _keys_with_several_judges(caller.workspace, source, model))
    return launch


def _rescored(
    caller: Caller, source: StoredRun, other: StoredRun, candidate: StoredRun, options: CallOptions
) -> StoredRun:
    """`source` graded as the candidate is, under the candidate's cap."""
    workspace = caller.workspace
    launch = Launch(caller, options, serving=candidate)
    rescore_like(launch, source, candidate, _keys_with_several_judges(workspace, source, other))
    wait_for(launch.execute())
    [rescored] = launch.runs()
    before, after = summary_of(workspace, source), summary_of(workspace, rescored)
    # Tests without a score drop out of the comparison, and a regression could hide among them.
    lost_count = _failed_count(after) - _failed_count(before)
    if rescored.run.status == "completed" and lost_count <= TOLERATED_LOSS * after.result_count:
        return rescored
    cause = rescored.run.stop_reason or f"{lost_count:,} of its answers got no usable verdict."
    raise RunStoppedError(
        f"Run {candidate.run.id} is complete, but its gate has no verdict: re-scoring run "
        f"{source.run.id} ended early. {cause} Go on with `calibrant retry {rescored.run.id}`, "
        "then `calibrant gate` with that run in its place."
    )


def _failed_count(summary: RunSummary) -> int:
    return max((scorer.failed_count for scorer in summary.by_scorer), default=0)


def _keys_with_several_judges(workspace: Workspace, a: StoredRun, b: StoredRun) -> set[str]:
    """By the names that the servers reported: a judge's name can move to another model."""
    in_a, in_b = _real_judges(workspace, a), _real_judges(workspace, b)
    return {key for key in in_a.keys() & in_b.keys() if len(in_a[key] | in_b[key]) > 1}


def _real_judges(workspace: Workspace, stored: StoredRun) -> dict[str, set[str]]:
    return {scorer.key: set(scorer.judges) for scorer in summary_of(workspace, stored).by_scorer}
