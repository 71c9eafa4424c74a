"""Long work that is more than one run, such as a tuning loop or a fine-tune."""

from datetime import datetime
from typing import Literal

from calibrant.domain.record import Record
from calibrant.domain.run import Escrow

TaskStatus = Literal[
    "queued", "running", "paused", "interrupted", "completed", "cancelled", "failed"
]
"""`interrupted`: by Ctrl-C, or its process died. It can be resumed, as can one that is `paused`."""

PauseCause = Literal["escrow", "review", "stopped"]
"""Its money ran out; it waits for a person's decision; or a key, a quota or a server stopped it."""

ENDED = ("completed", "cancelled", "failed")


class Task(Record):
    id: str
    kind: str
    suite_id: str | None = None
    status: TaskStatus
    pause_cause: PauseCause | None = None
    stop_reason: str | None = None
    activity: str | None = None
    """What it is doing, in a few words."""
    cost_usd: float | None
    """None if a price is unknown."""
    escrow: Escrow | None
    created_by: str
    created_at: datetime
    finished_at: datetime | None = None
