"""How leases and runs come to an end. Each function takes the run's row locked."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from calibrant.domain.run import UNDER_WAY, RunStatus
from calibrant.store.escrow import release_if_unused
from calibrant.store.liveness import is_alive
from calibrant.store.results import Tally
from calibrant.store.tables import leases, runs


def lock_run(connection: Connection, number: int) -> Row[Any] | None:
    # Weaker than FOR UPDATE, so that other workers can go on storing the run's results.
    query = select(runs).filter_by(number=number).with_for_update(key_share=True)
    return connection.execute(query).first()


def live_leases(connection: Connection, run: Row[Any]) -> list[Row[Any]]:
    held = connection.execute(select(leases).filter_by(run=run.number)).all()
    return [lease for lease in held if is_alive(lease.holder, lease.heartbeat_at)]


def close_leases(connection: Connection, run: Row[Any], *which: ColumnElement[bool]) -> None:
    """Fence their holders out, and add what they spent and did to the run's own totals."""
    closing = delete(leases).where(leases.c.run == run.number, *which)
    if not (closed := connection.execute(closing.returning(leases)).all()):
        return
    this_run = runs.c.number == run.number
    totals = connection.execute(select(runs.c.cost_usd, runs.c.tally).where(this_run)).one()
    cost_usd, tally = add_up([(row.cost_usd, row.tally) for row in (totals, *closed)])
    connection.execute(update(runs).where(this_run).values(cost_usd=cost_usd, tally=tally.dump()))


def add_up(parts: list[tuple[float | None, str | None]]) -> tuple[float | None, Tally]:
    """Costs and tallies, as a run's row and its leases' rows hold them."""
    known = [cost for cost, _ in parts if cost is not None]
    tally = sum((Tally.load(text) for _, text in parts), Tally())
    return round(sum(known), 10) if len(known) == len(parts) else None, tally


def end(connection: Connection, run: Row[Any], status: RunStatus, reason: str | None) -> None:
    close_leases(connection, run)
    connection.execute(
        update(runs)
        .filter_by(number=run.number)
        .values(
            status=status,
            stop_reason=reason,
            finished_at=datetime.now(UTC),
            summary=None,
            stopping=None,
        )
    )
    if run.budget_id:
        release_if_unused(connection, run.budget_id)


def stop(connection: Connection, run: Row[Any], status: RunStatus, reason: str | None) -> None:
    """End the run now if nobody works on it, or else tell those who do. The first cause counts."""
    if run.status not in UNDER_WAY:
        return
    if run.stopping:
        status, reason = run.stopping, run.stop_reason
    if live_leases(connection, run):
        told = {"stopping": status, "stop_reason": reason}
        connection.execute(update(runs).filter_by(number=run.number).values(told))
    else:
        end(connection, run, status, reason)
