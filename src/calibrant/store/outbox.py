"""Deliveries that are due, in all workspaces.

One worker at a time holds a webhook. If it dies, the hold lapses and the delivery is made again.
"""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, select, update

from calibrant.domain.webhook import DeliveryStatus
from calibrant.store.database import Database
from calibrant.store.tables import deliveries, webhooks

HOLD = timedelta(seconds=60)
KEPT_FOR = timedelta(days=30)


class Receiver(NamedTuple):
    id: str
    workspace_id: str
    sealed_secret: bytes


class Due(NamedTuple):
    id: str
    body: str
    attempt_count: int


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def hold_next(self) -> Receiver | None:
        """A webhook with something due; the one that has waited longest for its turn."""
        now = datetime.now(UTC)
        is_free = webhooks.c.held_until <= now
        has_work = exists().where(
            deliveries.c.webhook_id == webhooks.c.id, deliveries.c.next_attempt_at <= now
        )
        waiting = select(*(webhooks.c[name] for name in Receiver._fields)).where(is_free, has_work)
        with self._database.read() as connection:
            rows = connection.execute(waiting.order_by(webhooks.c.held_until)).all()
        for row in rows:
            held = update(webhooks).where(webhooks.c.id == row.id, is_free)
            with self._database.write() as connection:
                if connection.execute(held.values(held_until=now + HOLD)).rowcount:
                    return Receiver(*row)
        return None

    def let_go(self, receiver: Receiver) -> None:
        with self._database.write() as connection:
            _hold(connection, receiver, timedelta(0))

    def next_due(self, receiver: Receiver) -> Due | None:
        query = (
            select(*(deliveries.c[name] for name in Due._fields))
            .filter_by(webhook_id=receiver.id)
            .where(deliveries.c.next_attempt_at <= datetime.now(UTC))
            .order_by(deliveries.c.next_attempt_at)
            .limit(1)
        )
        with self._database.read() as connection:
            row = connection.execute(query).first()
        return Due(*row) if row else None

    def record(
        self,
        receiver: Receiver,
        due: Due,
        status: DeliveryStatus,
        outcome: str,
        next_attempt_at: datetime | None = None,
    ) -> None:
        with self._database.write() as connection:
            _hold(connection, receiver, HOLD)
            connection.execute(
                update(deliveries)
                .filter_by(webhook_id=receiver.id, id=due.id, status="pending")
                .values(
                    status=status,
                    last_outcome=outcome,
                    next_attempt_at=next_attempt_at,
                    attempt_count=due.attempt_count + 1,
                )
            )

    def disable(self, receiver: Receiver, outcome: str) -> None:
        with self._database.write() as connection:
            disabled = update(webhooks).filter_by(id=receiver.id)
            connection.execute(disabled.values(disabled_at=datetime.now(UTC)))
            connection.execute(
                update(deliveries)
                .filter_by(webhook_id=receiver.id, status="pending")
                .values(status="failed", last_outcome=outcome, next_attempt_at=None)
            )

    def forget_old(self) -> None:
        is_old = deliveries.c.created_at < datetime.now(UTC) - KEPT_FOR
        with self._database.write() as connection:
            connection.execute(delete(deliveries).where(is_old, deliveries.c.status != "pending"))


def _hold(connection: Connection, receiver: Receiver, period: timedelta) -> None:
    held = update(webhooks).filter_by(id=receiver.id)
    connection.execute(held.values(held_until=datetime.now(UTC) + period))
