"""Sharing a worker's lanes among its runs."""

import asyncio
from collections import Counter

from calibrant.store.queue import Ticket


class Lanes:
    """A free lane goes to the run that has fewest. Given in turn, all would go to the slowest."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._taken: Counter[Ticket] = Counter()
        self._wanting: dict[Ticket, int] = {}
        """The runs that wait for a lane, and the most that each may have."""
        self._changed = asyncio.Event()

    async def take(self, run: Ticket, limit: int) -> None:
        """A run asks for one at a time."""
        self._wanting[run] = limit
        try:
            while run != self._next():
                await self._changed.wait()
            self._taken[run] += 1
        finally:
            del self._wanting[run]
            self._announce()

    def free(self, run: Ticket) -> None:
        self._taken -= Counter([run])
        self._announce()

    def _next(self) -> Ticket | None:
        if self._taken.total() >= self._count:
            return None
        below_limit = (run for run, limit in self._wanting.items() if self._taken[run] < limit)
        return min(below_limit, key=self._taken.__getitem__, default=None)

    def _announce(self) -> None:
        self._changed.set()
        self._changed.clear()
