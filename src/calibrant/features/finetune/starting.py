"""A new fine-tune, or a gate of its own, from what a caller asked for."""

from calibrant.domain.finetune import Hyperparameters, TrainingSet
from calibrant.errors import InputError
from calibrant.features.finetune.adapters import find_trained
from calibrant.features.finetune.backends import trainer_for
from calibrant.features.finetune.configured import Weights, entry_of, weights_named
from calibrant.features.finetune.exporting import compile_run
from calibrant.features.finetune.gate_planning import Candidate, plan_gate
from calibrant.features.finetune.leakage import Seen
from calibrant.features.finetune.orders import (
    FINETUNE,
    GATE,
    FinetuneOrder,
    GateOrder,
    GateRequest,
    TrainRequest,
)
from calibrant.features.finetune.training_sets import DraftSet, find_training_set, origins_of
from calibrant.features.reports.formats.wording import some_of
from calibrant.features.runs.lookup import find_run
from calibrant.features.suites.loading import load_stored
from calibrant.features.tasks.managing import create_task
from calibrant.features.workspaces.caller import Caller
from calibrant.store.finetune.training_sets import TrainingSets
from calibrant.store.runs import StoredRun
from calibrant.store.tasks import StoredTask
from calibrant.store.workspaces import Workspace


def create_finetune(caller: Caller, request: TrainRequest) -> StoredTask:
    stored = find_run(caller.workspace, request.run)
    base_model, weights = weights_named(caller, request.base_model, "baseModel")
    if weights.adapter:
        raise InputError(
            f"{base_model} is an adapter. Name a whole model to train.", field="baseModel"
        )
    backends = caller.project.finetune.backends
    backend_name, backend = entry_of(backends, request.backend, "backends", "backend")
    trainer_for(backend).check(weights.base)
    if not request.gate and (request.activate or request.graduate_to is not None):
        raise InputError("Only a gate's pass can release a model. Keep the gate.", field="gate")
    with DraftSet() as draft:
        record = compile_run(caller, stored, request, draft)
        _require_examples(record)
        gate: GateOrder | None = None
        worst_case_usd: float | None = 0.0
        if request.gate:
            seen = Seen([(record, draft.origins())])
            gate, worst_case_usd = _plan_gate(caller, stored, request, weights, seen)
        draft.publish(caller.workspace, record)
    if backend.type == "modal":
        caller.listener.notice("What Modal charges is outside the escrow and any cap.")
    order = FinetuneOrder(
        base_model=base_model,
        base=weights.base,
        backend=backend_name,
        is_on_modal=backend.type == "modal",
        hyperparameters=Hyperparameters.taken_from(request),
        seed=request.seed,
        training_set=record,
        gate=gate,
        notices=list(caller.listener.notices),
    )
    return create_task(
        caller,
        FINETUNE,
        order,
        worst_case_usd=worst_case_usd,
        max_cost_usd=request.max_cost_usd,
        suite_id=gate.suite.rpartition("@")[0] if gate else stored.run.suite_id,
    )


def _require_examples(record: TrainingSet) -> None:
    if not record.exported:
        counts = (f"{reason} {n:,}" for reason, n in record.skipped_by_reason.items() if n)
        raise InputError(
            f"Run {record.run_id} gives nothing to train on. Left out: {', '.join(counts)}. "
            "Lower --min-score or --hold-out, or choose a better run.",
            field="run",
        )


def _plan_gate(
    caller: Caller, stored: StoredRun, request: TrainRequest, weights: Weights, seen: Seen
) -> tuple[GateOrder, float | None]:
    reference = request.suite or stored.run.suite_id
    if reference is None:
        raise InputError(
            f"Run {stored.run.id} is of no stored suite, and the gate needs one. Name one with "
            "--suite, or pass --no-gate.",
            field="suite",
        )
    candidate = Candidate(FINETUNE, weights, is_adapter=True)
    return plan_gate(caller, load_stored(caller, reference), request, candidate, seen)


def create_gate(caller: Caller, request: GateRequest) -> StoredTask:
    workspace, suite = caller.workspace, load_stored(caller, request.suite)
    candidate, own_set = _candidate_of(caller, request)
    if own_set and not TrainingSets(workspace).latest(id=own_set):
        if request.trained_on is None and not request.trained_digests:
            raise InputError(
                f"The training set of this fine-tune, {own_set}, was deleted, so the gate cannot "
                "tell which tests it saw. Name its data with --trained-on.",
                field="trainedOn",
            )
        own_set = None
    references = dict.fromkeys([*filter(None, [own_set]), *(request.trained_on or ())])
    sets = [find_training_set(workspace, reference) for reference in references]
    if request.trained_digests and not sets:
        sets = _export_with(workspace, suite.spec.name, set(request.trained_digests))
    if request.trained_on is None and not (sets or request.trained_digests):
        sets = [s for s in TrainingSets(workspace).latest(suite=suite.spec.name) if s.exported]
        caller.listener.notice(
            f"The candidate is taken to be trained on {some_of([each.id for each in sets])}, "
            "exported from this suite. --trained-on says otherwise."
            if sets
            else "Nothing is known of the candidate's training, so no test is left out. "
            "--trained-on names its data."
        )
    seen = Seen([(each, origins_of(workspace, each)) for each in sets], request.trained_digests)
    order, worst_case_usd = plan_gate(caller, suite, request, candidate, seen)
    return create_task(
        caller,
        GATE,
        order,
        worst_case_usd=worst_case_usd,
        max_cost_usd=request.max_cost_usd,
        suite_id=suite.stored.id if suite.stored else None,
    )


def _export_with(workspace: Workspace, suite: str, digests: set[str]) -> list[TrainingSet]:
    """The export that a training file came from, if any: it knows what was passed over."""
    for record in TrainingSets(workspace).latest(suite=suite):
        asked, exported = set(), set()
        for origin in origins_of(workspace, record):
            asked.add(origin.question_digest)
            if origin.line:
                exported.add(origin.question_digest)
        if exported and exported == asked & digests:
            return [record]
    return []


def _candidate_of(caller: Caller, request: GateRequest) -> tuple[Candidate, str | None]:
    """With the id of its own training set, if it is a fine-tune."""
    named = [each for each in (request.weights, request.model, request.release) if each is not None]
    if len(named) > 1 or not (named or request.finetune):
        raise InputError(
            "Name one candidate: a `finetune` or `weights` to launch, or a `model` or `release` "
            "that is already up.",
            field="finetune",
        )
    candidate, own_set = None, None
    if request.finetune:
        task_id, order = find_trained(caller.workspace, request.finetune)
        candidate = Candidate(task_id, Weights(base=order.base), task_id, is_adapter=True)
        own_set = order.training_set.id
    if request.weights is not None:
        name, weights = weights_named(caller, request.weights, "weights")
        candidate = Candidate(name, weights, is_adapter=weights.adapter is not None)
    elif request.model is not None:
        candidate = Candidate(request.model, model=request.model)
    elif request.release is not None:
        candidate = Candidate(request.release, release=request.release)
    assert candidate
    return candidate, own_set
