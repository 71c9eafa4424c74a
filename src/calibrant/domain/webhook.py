"""Webhooks, and the events that are delivered to them."""

from datetime import datetime
from typing import Literal

from calibrant.domain.record import Record

EventType = Literal[
    "run.completed",
    "run.decided",
    "run.stopped",
    "run.cancelled",
    "run.interrupted",
    "run.failed",
    "gate.failed",
    "task.paused",
    "task.completed",
    "task.cancelled",
    "task.failed",
    "finetune.blocked",
    "arena.graduated",
    "arena.demoted",
    "arena.rolled_back",
    "webhook.ping",
]

DeliveryStatus = Literal["pending", "delivered", "failed"]
"""`failed`: it will not be tried again."""


class Webhook(Record):
    id: str
    url: str
    """Its origin alone, since a path or query is often a secret."""
    description: str
    events: list[EventType]
    """Empty for every event, those of later versions included."""
    created_by: str
    created_at: datetime
    disabled_at: datetime | None = None
    """When its endpoint answered 410."""


class NewWebhook(Webhook):
    secret: str
    """For checking signatures. It is shown this once."""


class Delivery(Record):
    id: str
    """The event's, sent as `webhook-id` on every attempt."""
    type: str
    status: DeliveryStatus
    attempt_count: int
    last_outcome: str | None
    next_attempt_at: datetime | None
    created_at: datetime
