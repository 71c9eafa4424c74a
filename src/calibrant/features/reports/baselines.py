"""Choosing a run's baseline, and making it fit to be compared with."""

from collections.abc import Iterable, Sequence

from calibrant.domain.case import Case
from calibrant.domain.findings import Gate, GateVerdict
from calibrant.errors import InputError, RunStoppedError
from calibrant.features.reports.comparison import judged_differently
from calibrant.features.reports.gate import check_gate
from calibrant.features.reports.outcome import summary_of
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.lookup import evidence_of
from calibrant.features.runs.options import CallOptions
from calibrant.features.runs.rescoring import has_other_references, rescore_like
from calibrant.features.workspaces.caller import Caller
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace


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
    test_ids = {case.id for case in workspace.runs.tests(baseline)}
    if not any(case.id in test_ids for case in tests):
        raise InputError(
            f"The baseline {baseline.run.id} (suite {baseline.run.suite!r}) has no test in common "
            "with this run. Choose a run of the same suite.",
            field="baseline",
        )
    return baseline


def apply_gate(
    caller: Caller,
    gate: Gate,
    candidate: StoredRun,
    baseline: StoredRun | None,
    options: CallOptions,
) -> GateVerdict:
    workspace = caller.workspace
    evidence = evidence_of(workspace, candidate)
    if baseline is None:
        return check_gate(gate, evidence, None)
    reason = judged_differently(evidence, evidence_of(workspace, baseline))
    if reason or has_other_references(workspace, baseline, candidate):
        caller.listener.notice(
            f"The baseline {baseline.run.id} was graded otherwise than run {candidate.run.id}, "
            f"so its stored answers are re-scored first: {reason or 'some tests have changed'}"
        )
        baseline = _rescored(caller, baseline, candidate, options)
    return check_gate(gate, evidence, evidence_of(workspace, baseline))


def prepare_rescoring_like(
    caller: Caller,
    source: StoredRun,
    model: StoredRun,
    options: CallOptions,
    serving: StoredRun | None = None,
) -> Launch:
    """A judge that kept its name while its server changed the model is asked anew."""
    then, now = (_real_judges(caller.workspace, stored) for stored in (source, model))
    replaced = {key for key in now if then.get(key) and now[key] and not then[key] & now[key]}
    if replaced:
        options = options.model_copy(update={"cache": False})
    launch = Launch(caller, options, serving)
    rescore_like(launch, source, model, stale_keys=replaced)
    return launch


def _rescored(
    caller: Caller, baseline: StoredRun, candidate: StoredRun, options: CallOptions
) -> StoredRun:
    launch = prepare_rescoring_like(caller, baseline, candidate, options, serving=candidate)
    wait_for(launch.execute())
    [rescored] = launch.runs()
    if rescored.run.status != "completed":
        raise RunStoppedError(
            f"Run {candidate.run.id} is complete, but re-scoring its baseline ended early. "
            f"{rescored.run.stop_reason or ''} Go on with `calibrant retry {rescored.run.id}`, "
            f"then `calibrant gate {candidate.run.id} --baseline {rescored.run.id}`."
        )
    return rescored


def _real_judges(workspace: Workspace, stored: StoredRun) -> dict[str, set[str]]:
    return {scorer.key: set(scorer.judges) for scorer in summary_of(workspace, stored).by_scorer}
