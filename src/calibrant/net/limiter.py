"""The pace of requests to each endpoint."""

import asyncio
from time import monotonic
from typing import Protocol


class Limiter(Protocol):
    async def acquire(self, endpoint: str, rpm: float | None) -> None:
        """Wait until one more request may go to this endpoint."""

    def pause(self, endpoint: str, seconds: float) -> None:
        """Hold back every request to this endpoint for that long."""


class LocalLimiter:
    """Spaces the requests of one process evenly, so that no window of time sees a burst."""

    def __init__(self) -> None:
        self._paused_until: dict[str, float] = {}
        # By rate as well, or a slow model would hold up a fast one at the same address.
        self._next_slot: dict[tuple[str, float], float] = {}

    async def acquire(self, endpoint: str, rpm: float | None) -> None:
        while True:
            while (left := self.pause_left(endpoint)) > 0:
                await asyncio.sleep(left)
            if rpm is None:
                return
            now = monotonic()
            slot = max(now, self._next_slot.get((endpoint, rpm), now))
            self._next_slot[endpoint, rpm] = slot + 60 / rpm
            if slot > now:
                await asyncio.sleep(slot - now)
            if self.pause_left(endpoint) <= 0:
                return

    def pause(self, endpoint: str, seconds: float) -> None:
        if seconds > self.pause_left(endpoint):
            self._paused_until[endpoint] = monotonic() + seconds

    def pause_left(self, endpoint: str) -> float:
        until = self._paused_until.get(endpoint)
        return 0 if until is None else until - monotonic()
