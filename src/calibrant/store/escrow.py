"""Money set aside on a budget for its background runs or task, and released when they end.

An escrow begins where the budget's `drawn` stood, so it has no ledger of its own to drift.
"""

from typing import Any

from sqlalchemy import Connection, Row, delete, exists, func, select, update

from calibrant.domain.run import UNDER_WAY, Escrow
from calibrant.domain.task import ENDED
from calibrant.store.tables import batches, budgets, holds, runs, tasks

ESCROW_COLUMNS = (
    budgets.c.cap,
    budgets.c.drawn,
    budgets.c.escrow_start,
    budgets.c.frozen,
    budgets.c.escrow_spent,
    select(func.coalesce(func.sum(holds.c.granted - holds.c.spent), 0))
    .where(holds.c.budget_id == budgets.c.id)
    .scalar_subquery()
    .label("held"),
)


def lock_budget(connection: Connection, budget_id: str) -> Row[Any]:
    query = select(budgets).filter_by(id=budget_id).with_for_update(key_share=True)
    return connection.execute(query).one()


def is_open(budget: Row[Any]) -> bool:
    return budget.frozen is not None and budget.escrow_spent is None


def freeze(connection: Connection, budget_id: str, worst_case: int) -> None:
    """The lesser of the worst case and what the cap leaves. An open escrow grows by it."""
    budget = lock_budget(connection, budget_id)
    start, frozen = (budget.escrow_start, budget.frozen) if is_open(budget) else (budget.drawn, 0)
    room = worst_case if budget.cap is None else max(0, budget.cap - start - frozen)
    connection.execute(
        update(budgets)
        .filter_by(id=budget_id)
        .values(escrow_start=start, frozen=frozen + min(worst_case, room), escrow_spent=None)
    )


def release_if_unused(connection: Connection, budget_id: str) -> None:
    budget = lock_budget(connection, budget_id)
    in_use = exists().where(
        runs.c.budget_id == budget_id, runs.c.status.in_(UNDER_WAY), runs.c.options.is_not(None)
    )
    awaits_batch = exists().where(batches.c.budget_id == budget_id, batches.c.ending.is_(None))
    has_task = exists().where(tasks.c.budget_id == budget_id, tasks.c.status.not_in(ENDED))
    if not is_open(budget) or connection.scalar(select(in_use | awaits_batch | has_task)):
        return
    # Whoever still has a hold is dead, and its calls in flight may have been billed.
    connection.execute(delete(holds).filter_by(budget_id=budget_id))
    spent = max(0, budget.drawn - budget.escrow_start)
    connection.execute(update(budgets).filter_by(id=budget_id).values(escrow_spent=spent))


def escrow_of(row: Row[Any]) -> Escrow | None:
    """From a row with `ESCROW_COLUMNS`."""
    if row.frozen is None:
        return None
    if is_open(row):
        spent, released = max(0, row.drawn - row.escrow_start - int(row.held)), 0
    else:
        spent, released = row.escrow_spent, row.frozen - row.escrow_spent
    return Escrow(frozen_micro_usd=row.frozen, spent_micro_usd=spent, released_micro_usd=released)
