"""Who may use a workspace over the network, and for what."""

from datetime import datetime
from typing import Literal

from calibrant.domain.record import Record

Scope = Literal["qa:read", "qa:write"]
SCOPES: tuple[Scope, ...] = ("qa:read", "qa:write")


class ApiKey(Record):
    """What is known of a key. The key itself is not kept."""

    id: str
    user: str
    scopes: list[Scope]
    last_characters: str
    created_at: datetime
    revoked_at: datetime | None = None


class Member(Record):
    user: str
    created_at: datetime
