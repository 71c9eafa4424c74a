"""Background runs as the store sees them. A queued run's row is its own outbox."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select, update

from calibrant.domain.run import UNDER_WAY, Plan, RunStatus
from calibrant.errors import ConflictError
from calibrant.store import endings
from calibrant.store.budget import settle_holds_of
from calibrant.store.database import Database
from calibrant.store.escrow import freeze
from calibrant.store.liveness import KILLS_ITS_WORKERS, MOST_CRASHES
from calibrant.store.results import Tally, tally
from calibrant.store.runs import StoredRun, begin_attempt
from calibrant.store.tables import leases, runs


class Ticket(NamedTuple):
    """One queueing of one run. It is void once that run has ended or been taken up again."""

    workspace_id: str
    run_id: str
    number: int
    attempt: int


_in_background = runs.c.status.in_(UNDER_WAY) & runs.c.options.is_not(None)


def enqueue(
    database: Database,
    work: Sequence[tuple[StoredRun, Plan]],
    *,
    options: str,
    user: str,
    budget_id: str | None,
    worst_case: int,
) -> None:
    """All of them or none. With a budget, their worst case is frozen on it."""
    with database.write() as connection:
        for stored, plan in sorted(work, key=lambda entry: entry[0].number):
            run = endings.lock_run(connection, stored.number)
            if run is None:
                raise ConflictError(f"Run {stored.run.id} has just been deleted.")
            if run.status in UNDER_WAY and (run.options or endings.live_leases(connection, run)):
                raise still_going(stored)
            begin_attempt(
                connection,
                run,
                status="queued",
                options=options,
                queued_by=user,
                queued_at=datetime.now(UTC),
                budget_id=budget_id,
                plan=plan.model_dump_json(exclude_defaults=True),
            )
        if budget_id:
            freeze(connection, budget_id, worst_case)


def still_going(stored: StoredRun) -> ConflictError:
    return ConflictError(
        f"Run {stored.run.id} is already queued or running. "
        f"Wait for it, or stop it with `calibrant cancel {stored.run.id}`."
    )


def open_tickets(database: Database) -> list[Ticket]:
    query = select(runs.c.workspace_id, runs.c.id, runs.c.number, runs.c.attempt)
    with database.read() as connection:
        found = connection.execute(query.where(_in_background).order_by(runs.c.number))
        return [Ticket(*row) for row in found]


def is_wanted(database: Database, ticket: Ticket) -> bool:
    """False once its run has ended, is stopping, or has been taken up again."""
    query = select(runs.c.number).filter_by(number=ticket.number, attempt=ticket.attempt)
    with database.read() as connection:
        return connection.scalar(query.where(_in_background, runs.c.stopping.is_(None))) is not None


def stop(database: Database, ticket: Ticket, status: RunStatus, reason: str | None) -> None:
    with database.write() as connection:
        run = endings.lock_run(connection, ticket.number)
        if run and run.attempt == ticket.attempt:
            endings.stop(connection, run, status, reason)


def finish(database: Database, ticket: Ticket, *, may_go_on: bool = False) -> bool:
    """End a run whose phases are over. False if it lacks results, and is left to go on."""
    with database.write() as connection:
        run = endings.lock_run(connection, ticket.number)
        if run is None or run.attempt != ticket.attempt or run.status not in UNDER_WAY:
            return True
        lacking = run.test_count * run.repeats - tally(connection, run.number, run.attempt).done
        if lacking and may_go_on and not run.stopping:
            return False
        if lacking:
            reason = f"The workers left {lacking:,} results undone; their logs say why."
            endings.stop(connection, run, "failed", reason)
        else:
            endings.end(connection, run, "completed", None)
    return True


def tend(database: Database) -> None:
    """Show that a worker is there for the background runs, and end those left half stopped."""
    with database.write() as connection:
        # A row that someone has locked is being seen to, and waiting for it could deadlock.
        unlocked = (
            select(runs.c.number)
            .where(_in_background)
            .with_for_update(key_share=True, skip_locked=True)
        )
        seen = update(runs).where(runs.c.number.in_(unlocked)).values(seen_at=datetime.now(UTC))
        rows = connection.execute(seen.returning(runs.c.number, runs.c.stopping)).all()
        for number in (row.number for row in rows if row.stopping):
            if run := endings.lock_run(connection, number):
                endings.stop(connection, run, run.stopping, run.stop_reason)


def fence_out(database: Database, holder: str) -> None:
    """Close a dead worker's leases, and settle the money that it held as spent."""
    with database.write() as connection:
        held = select(leases.c.run).filter_by(holder=holder).distinct().order_by(leases.c.run)
        for number in connection.scalars(held).all():
            if run := endings.lock_run(connection, number):
                _close_after_crash(connection, run, holder)
        settle_holds_of(connection, holder)


def _close_after_crash(connection: Connection, run: Row[Any], holder: str) -> None:
    tallies = connection.scalars(select(leases.c.tally).filter_by(run=run.number, holder=holder))
    has_progressed = any(Tally.load(text).done for text in tallies.all())
    endings.close_leases(connection, run, leases.c.holder == holder)
    count = 0 if has_progressed else run.crash_count + 1
    connection.execute(update(runs).filter_by(number=run.number).values(crash_count=count))
    if count >= MOST_CRASHES:
        endings.stop(connection, run, "stopped", KILLS_ITS_WORKERS)
