"""Emptying the outbox. Each webhook gets a thread, so that a slow one holds up no other."""

import asyncio
import logging
import random
import threading
import time
from datetime import UTC, datetime, timedelta

from calibrant.crypto.webhook_signing import signed_headers
from calibrant.errors import CallError, SecretStorageError, StoreError
from calibrant.features.workspaces.webhooks import open_destination
from calibrant.net.notifying import notify
from calibrant.store.database import Database
from calibrant.store.outbox import Due, Outbox, Receiver

RETRY_AFTER = (
    timedelta(seconds=5),
    timedelta(minutes=5),
    timedelta(minutes=30),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
)
_TURN_SECONDS = 30
_GONE = 410

_free_threads = threading.Semaphore(64)
_log = logging.getLogger(__name__)


def start_deliveries(database: Database) -> list[threading.Thread]:
    """Returns at once. A process need not wait for the threads: what they miss is sent again."""
    outbox, threads = Outbox(database), []
    while _free_threads.acquire(blocking=False):
        receiver = None
        try:
            receiver = outbox.hold_next()
        finally:
            if receiver is None:
                _free_threads.release()
        if receiver is None:
            break
        thread = threading.Thread(
            target=_take_turn, args=(outbox, receiver), name="calibrant-webhook", daemon=True
        )
        thread.start()
        threads.append(thread)
    return threads


def forget_old_deliveries(database: Database) -> None:
    Outbox(database).forget_old()


def _take_turn(outbox: Outbox, receiver: Receiver) -> None:
    deadline = time.monotonic() + _TURN_SECONDS
    try:
        while time.monotonic() < deadline and (due := outbox.next_due(receiver)):
            _attempt(outbox, receiver, due)
        outbox.let_go(receiver)
    except StoreError as error:
        _log.warning(error.message, extra={"webhook": receiver.id})
    finally:
        _free_threads.release()


def _attempt(outbox: Outbox, receiver: Receiver, due: Due) -> None:
    try:
        status = _send(receiver, due)
        outcome = f"HTTP {status}"
    except (CallError, SecretStorageError) as error:
        status, outcome = 0, error.message
    is_delivered = 200 <= status < 300
    if is_delivered:
        outbox.record(receiver, due, "delivered", outcome)
    elif status == _GONE:
        outbox.record(receiver, due, "failed", outcome)
        outbox.disable(receiver, "The webhook was disabled.")
    elif due.attempt_count < len(RETRY_AFTER):
        wait = RETRY_AFTER[due.attempt_count] * random.uniform(0.8, 1.2)
        outbox.record(receiver, due, "pending", outcome, datetime.now(UTC) + wait)
    else:
        outbox.record(receiver, due, "failed", outcome)
    _log.log(
        logging.INFO if is_delivered else logging.WARNING,
        "Webhook delivered." if is_delivered else "Webhook not delivered.",
        extra={"webhook": receiver.id, "event": due.id, "outcome": outcome},
    )


def _send(receiver: Receiver, due: Due) -> int:
    url, secret = open_destination(receiver.sealed_secret, receiver.workspace_id, receiver.id)
    body = due.body.encode()
    headers = signed_headers(secret, due.id, int(time.time()), body)
    return asyncio.run(notify(url, headers, body))
