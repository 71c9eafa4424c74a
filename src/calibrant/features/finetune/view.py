"""Fine-tunes and gates, as a caller reads them."""

from calibrant.domain.finetune import Finetune, FinetuneGate, GateReport
from calibrant.features.finetune.adapters import adapter_key
from calibrant.features.finetune.orders import (
    FinetuneOrder,
    FinetuneState,
    GateOrder,
    GateState,
    gate_of,
)
from calibrant.features.tasks.managing import state_of
from calibrant.store.tasks import StoredTask
from calibrant.store.workspaces import Workspace


def finetune_view(workspace: Workspace, stored: StoredTask) -> Finetune:
    order = FinetuneOrder.model_validate_json(stored.request)
    state, task = state_of(stored, FinetuneState), stored.task
    gate = gate_of(order, task.id)
    return Finetune(
        **dict(task),
        base_model=order.base_model,
        backend=order.backend,
        training_set=order.training_set,
        hyperparameters=order.hyperparameters,
        training=state.training,
        adapter=adapter_key(workspace, task.id) if state.training else None,
        gate=_report(gate, state) if gate else None,
        notices=order.notices,
    )


def gate_view(stored: StoredTask) -> FinetuneGate:
    order = GateOrder.model_validate_json(stored.request)
    report = _report(order, state_of(stored, GateState))
    return FinetuneGate(**dict(stored.task), **dict(report), notices=order.notices)


def _report(order: GateOrder, state: GateState) -> GateReport:
    known = dict(state) | dict(state.verdict or ())
    return order.report.model_copy(
        update={name: value for name, value in known.items() if name in GateReport.model_fields}
    )
