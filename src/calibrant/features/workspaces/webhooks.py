"""Registering webhooks, and telling them of events."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic_core import to_json

from calibrant.crypto.webhook_signing import new_secret
from calibrant.domain.record import digest, new_id
from calibrant.domain.webhook import EventType, NewWebhook, Webhook
from calibrant.errors import ConflictError, NotFoundError
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.sealing import sealer
from calibrant.net.guard import check_url
from calibrant.store.webhooks import Event
from calibrant.store.workspaces import Workspace


class Destination(NamedTuple):
    """Stored sealed, since the path or query of a URL is often a secret too."""

    url: str
    secret: str


def open_destination(sealed: bytes, workspace_id: str, webhook_id: str) -> Destination:
    return Destination(**json.loads(sealer().open(sealed, _context(workspace_id, webhook_id))))


def _context(workspace_id: str, webhook_id: str) -> str:
    return f"webhook {workspace_id} {webhook_id}"


def register(caller: Caller, url: str, events: Sequence[EventType], description: str) -> NewWebhook:
    check_url(url)
    webhook = Webhook(
        id=new_id("hook"),
        url=f"https://{urlsplit(url).netloc}",
        description=description,
        events=sorted(set(events)),
        created_by=caller.user,
        created_at=datetime.now(UTC),
    )
    secret = new_secret()
    destination = json.dumps(Destination(url, secret)._asdict())
    sealed = sealer().seal(destination, _context(caller.workspace.id, webhook.id))
    return NewWebhook(**dict(caller.workspace.webhooks.add(webhook, sealed)), secret=secret)


def find_webhook(workspace: Workspace, webhook_id: str) -> Webhook:
    for webhook in workspace.webhooks.all():
        if webhook.id == webhook_id:
            return webhook
    raise NotFoundError(
        f"There is no webhook {webhook_id!r}. `calibrant webhooks list` lists them.",
        field="webhook",
    )


def emit(
    workspace: Workspace,
    event_type: EventType,
    data: Mapping[str, Any],
    *,
    occasion: object,
    at: datetime | None = None,
) -> None:
    """Put an event in the outbox of each webhook that wants it.

    `data` leaves for third parties: ids, names and numbers, never a question or an answer.
    `occasion` is plain data that tells this event from others of its type. The event's id is made
    from it, so emitting it again, after a crash or in another worker, adds nothing.
    """
    at = at or datetime.now(UTC)
    receivers = [
        webhook.id
        for webhook in workspace.webhooks.all()
        if event_type in (webhook.events or [event_type]) and webhook.created_at <= at
    ]
    if receivers:
        workspace.webhooks.post(receivers, event_of(workspace, event_type, data, occasion, at))


def ping(workspace: Workspace, webhook: Webhook) -> str:
    """The id of the event."""
    if webhook.disabled_at:
        raise ConflictError(
            f"The webhook {webhook.id} was disabled when its endpoint answered 410. "
            "Delete it and create another.",
            field="webhook",
        )
    data, now = {"webhookId": webhook.id}, datetime.now(UTC)
    event = event_of(workspace, "webhook.ping", data, new_id("ping"), now)
    workspace.webhooks.post([webhook.id], event)
    return event.id


def event_of(
    workspace: Workspace,
    event_type: EventType,
    data: Mapping[str, Any],
    occasion: object,
    at: datetime,
) -> Event:
    body = {"type": event_type, "timestamp": at, "data": {"workspace": workspace.name, **data}}
    event_id = f"evt_{digest([workspace.id, event_type, occasion])}"
    return Event(event_id, event_type, to_json(body).decode())
