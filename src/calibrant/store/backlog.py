"""The work that a workspace has in hand, for monitoring."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import func, select

from calibrant.domain.run import UNDER_WAY
from calibrant.store.database import Database
from calibrant.store.liveness import is_alive
from calibrant.store.tables import budgets, leases, runs, workers

_WORKER_SEEN_WITHIN = timedelta(seconds=15)


class Backlog(NamedTuple):
    queued_count: int
    running_count: int
    longest_wait_seconds: float
    frozen_micro_usd: int
    worker_count: int
    """Of the whole store: workspaces share them."""


def backlog(database: Database, workspace_id: str) -> Backlog:
    now = datetime.now(UTC)
    unfinished = (
        select(runs.c.number, runs.c.status, runs.c.options, runs.c.queued_at, runs.c.budget_id)
        .add_columns(budgets.c.frozen, budgets.c.escrow_spent)
        .add_columns(leases.c.holder, leases.c.heartbeat_at)
        .select_from(runs.outerjoin(budgets).outerjoin(leases))
        .where(runs.c.workspace_id == workspace_id, runs.c.status.in_(UNDER_WAY))
    )
    present = select(func.count()).where(workers.c.seen_at > now - _WORKER_SEEN_WITHIN)
    with database.read() as connection:
        rows = connection.execute(unfinished).all()
        worker_count = connection.execute(present).scalar_one()
    # A foreground run whose process died is still `running` in its row.
    live = {
        row.number: row
        for row in rows
        if row.options or (row.holder and is_alive(row.holder, row.heartbeat_at))
    }.values()
    waits = [(now - row.queued_at).total_seconds() for row in live if row.status == "queued"]
    frozen = {row.budget_id: row.frozen or 0 for row in live if row.escrow_spent is None}
    return Backlog(
        len(waits), len(live) - len(waits), max([0, *waits]), sum(frozen.values()), worker_count
    )
