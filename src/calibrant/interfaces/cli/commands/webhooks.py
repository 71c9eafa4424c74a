"""Commands about webhooks."""

from typing import Annotated

from typer import Argument, Option

from calibrant.interfaces.cli.invocation import Common, add_commands, new_app
from calibrant.interfaces.cli.options import AtMostOption, given

WebhookArgument = Annotated[str, Argument(metavar="WEBHOOK", help="Its id.")]


def create(
    *,
    url: Annotated[str, Argument(metavar="URL", help="Public HTTPS.")],
    event: Annotated[
        list[str] | None,
        Option(metavar="TYPE", help="Only this event, such as gate.failed. Repeatable."),
    ] = None,
    description: Annotated[str, Option(metavar="TEXT", help="What it is for.")] = "",
    common: Common,
) -> None:
    """Have events posted to a URL."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.webhooks import create_webhook

    with common.caller() as caller:
        made = create_webhook(caller, **given(url=url, events=event, description=description))
    if common.json:
        print_json(made)
    else:
        say(f"Created {made.id}. Its signing secret is shown only now:\n{made.secret}")


def list_(common: Common) -> None:
    """List webhooks."""
    from calibrant.interfaces.cli.layout import TableRow, show_list
    from calibrant.interfaces.cli.output import print_json
    from calibrant.operations.webhooks import list_webhooks

    with common.caller() as caller:
        listed = list_webhooks(caller)
    rows: list[TableRow] = [
        [
            webhook.id,
            "disabled" if webhook.disabled_at else "active",
            webhook.url,
            ", ".join(webhook.events) or "all",
            webhook.description,
        ]
        for webhook in listed.webhooks
    ]
    print_json(listed) if common.json else show_list(
        [["Webhook", "Status", "Host", "Events", "Description"], *rows], "webhooks create URL"
    )


def deliveries(
    *,
    webhook: WebhookArgument,
    limit: AtMostOption = 20,
    common: Common,
) -> None:
    """Show what was sent to a webhook, and what is still to be."""
    from calibrant.interfaces.cli.layout import TableRow, moment, show_table
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.webhooks import list_webhook_deliveries

    with common.caller() as caller:
        listed = list_webhook_deliveries(caller, webhook=webhook, limit=limit)
    rows: list[TableRow] = [
        [
            delivery.id,
            delivery.type,
            delivery.status,
            str(delivery.attempt_count),
            moment(delivery.next_attempt_at) if delivery.next_attempt_at else "",
            delivery.last_outcome or "",
        ]
        for delivery in listed.deliveries
    ]
    if common.json:
        print_json(listed)
    elif rows:
        show_table([["Event", "Type", "Status", "Attempts", "Next attempt", "Outcome"], *rows])
    else:
        say("No deliveries yet. `calibrant serve` and `calibrant worker` make them.")


def ping(webhook: WebhookArgument, common: Common) -> None:
    """Queue a test event."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.webhooks import ping_webhook

    with common.caller() as caller:
        queued = ping_webhook(caller, webhook=webhook)
    if common.json:
        print_json(queued)
    else:
        say(f"Queued {queued.event_id}. A running server or worker sends it.")


def delete(webhook: WebhookArgument, common: Common) -> None:
    """Delete a webhook."""
    from calibrant.interfaces.cli.output import print_json, say
    from calibrant.operations.webhooks import delete_webhook

    with common.caller() as caller:
        deleted = delete_webhook(caller, webhook=webhook)
    print_json(deleted) if common.json else say(f"Deleted {deleted.id}.")


app = new_app("Have ended runs and failed gates posted to a URL.")
add_commands(app, list_, create, deliveries, ping, delete)
