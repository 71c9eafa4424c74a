"""Operations on webhooks."""

from pydantic import Field

from calibrant.domain.record import Record
from calibrant.domain.webhook import Delivery, EventType, NewWebhook, Webhook
from calibrant.features.workspaces import webhooks
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest


class CreateWebhook(Record):
    url: str
    """Public HTTPS."""
    events: list[EventType] = Field(default_factory=list)
    """By default, all."""
    description: str = Field("", max_length=200)


class WebhookRequest(Record):
    webhook: str


class ListDeliveries(WebhookRequest, PageRequest):
    pass


class WebhookList(Page):
    webhooks: list[Webhook]


class DeliveryList(Page):
    deliveries: list[Delivery]


class Ping(Record):
    event_id: str


# No tool: its reply holds a secret, which would pass through the model and its transcript.
@operation("POST webhooks", "critical", tool=False)
def create_webhook(caller: Caller, request: CreateWebhook) -> NewWebhook:
    """Have events posted to a URL. The reply holds the signing secret, this once."""
    return webhooks.register(caller, request.url, request.events, request.description)


@operation("GET webhooks", "read")
def list_webhooks(caller: Caller, request: PageRequest) -> WebhookList:
    """List webhooks, oldest first."""
    page, next_start = request.cut(caller.workspace.webhooks.all())
    return WebhookList(webhooks=page, next_start=next_start)


@operation("DELETE webhooks/{webhook}", "destroy")
def delete_webhook(caller: Caller, request: WebhookRequest) -> Webhook:
    """Delete a webhook, with what has not yet been delivered to it."""
    webhook = webhooks.find_webhook(caller.workspace, request.webhook)
    caller.workspace.webhooks.delete(webhook)
    return webhook


@operation("POST webhooks/{webhook}/ping", "write")
def ping_webhook(caller: Caller, request: WebhookRequest) -> Ping:
    """Queue a `webhook.ping` event, to try a receiver out."""
    webhook = webhooks.find_webhook(caller.workspace, request.webhook)
    return Ping(event_id=webhooks.ping(caller.workspace, webhook))


@operation("GET webhooks/{webhook}/deliveries", "read")
def list_webhook_deliveries(caller: Caller, request: ListDeliveries) -> DeliveryList:
    """List a webhook's deliveries of the last 30 days, newest first."""
    webhook = webhooks.find_webhook(caller.workspace, request.webhook)
    found = caller.workspace.webhooks.deliveries(webhook, request.start, request.limit + 1)
    page, next_start = request.take(found)
    return DeliveryList(deliveries=page, next_start=next_start)
