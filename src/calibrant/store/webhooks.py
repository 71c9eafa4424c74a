"""A workspace's webhooks, and what has been put in the outbox for them."""

import json
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, func, insert, select

from calibrant.domain.webhook import Delivery, EventType, Webhook
from calibrant.errors import ConflictError
from calibrant.store.database import Database, lock, upsert_into
from calibrant.store.tables import deliveries, webhooks

MOST_WEBHOOKS = 20


class Event(NamedTuple):
    id: str
    type: EventType
    body: str


class Webhooks:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id
        self._own = select(webhooks).filter_by(workspace_id=workspace_id)

    def all(self) -> list[Webhook]:
        with self._database.read() as connection:
            rows = connection.execute(self._own.order_by(webhooks.c.created_at))
            return list(map(_webhook, rows))

    def add(self, webhook: Webhook, sealed_secret: bytes) -> Webhook:
        with self._database.write() as connection:
            lock(connection, f"webhooks of {self._workspace_id}")
            if len(connection.execute(self._own).all()) >= MOST_WEBHOOKS:
                raise ConflictError(
                    f"A workspace can have {MOST_WEBHOOKS} webhooks. Delete one first."
                )
            added = insert(webhooks).values(
                **dict(webhook) | {"events": json.dumps(webhook.events)},
                workspace_id=self._workspace_id,
                sealed_secret=sealed_secret,
                held_until=webhook.created_at,
            )
            return _webhook(connection.execute(added.returning(webhooks)).one())

    def delete(self, webhook: Webhook) -> None:
        with self._database.write() as connection:
            connection.execute(
                delete(webhooks).filter_by(id=webhook.id, workspace_id=self._workspace_id)
            )

    def post(self, webhook_ids: list[str], event: Event) -> None:
        with self._database.write() as connection:
            self._post(connection, webhook_ids, event)

    def post_within(self, connection: Connection, event: Event) -> None:
        """To all that want it, in the transaction that makes it true, so that it cannot be lost."""
        known = map(_webhook, connection.execute(self._own))
        wanting = [each.id for each in known if event.type in (each.events or [event.type])]
        self._post(connection, wanting, event)

    def _post(self, connection: Connection, webhook_ids: list[str], event: Event) -> None:
        """An event that a webhook already has is left as it is."""
        now = datetime.now(UTC)
        delivery = event._asdict() | {"status": "pending", "attempt_count": 0}
        delivery |= {"created_at": now, "next_attempt_at": now}
        receivers = self._own.where(webhooks.c.id.in_(webhook_ids)).filter_by(disabled_at=None)
        # The row lock keeps a webhook from being deleted or disabled in between.
        for row in connection.execute(receivers.with_for_update(read=True)).all():
            posted = upsert_into(connection, deliveries).values(**delivery, webhook_id=row.id)
            connection.execute(posted.on_conflict_do_nothing())

    def deliveries(self, webhook: Webhook, start: int, limit: int) -> list[Delivery]:
        """Newest first."""
        query = (
            select(*(deliveries.c[name] for name in Delivery.model_fields))
            .filter_by(webhook_id=webhook.id)
            .order_by(deliveries.c.created_at.desc(), deliveries.c.id)
            .offset(start)
            .limit(limit)
        )
        with self._database.read() as connection:
            return [Delivery(**row._asdict()) for row in connection.execute(query)]

    def delivery_counts(self) -> dict[str, int]:
        """By status."""
        query = (
            select(deliveries.c.status, func.count())
            .join(webhooks)
            .where(webhooks.c.workspace_id == self._workspace_id)
            .group_by(deliveries.c.status)
        )
        with self._database.read() as connection:
            return dict(connection.execute(query).all())


def _webhook(row: Row[Any]) -> Webhook:
    fields = {name: getattr(row, name) for name in Webhook.model_fields}
    return Webhook(**fields | {"events": json.loads(row.events)})
