"""Asking for as many tests as are missing, round after round, within a bounded number of tries.

A round's tests are taken in the order of their passages, not of the replies, so the outcome is
the same at any concurrency.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from calibrant.domain.case import Case
from calibrant.domain.progress import Progress
from calibrant.features.generation.author import Topic
from calibrant.features.generation.checks import DroppedError
from calibrant.features.generation.collection import Collection
from calibrant.features.generation.passages import Passage
from calibrant.features.generation.records import DropReason
from calibrant.features.runs.active import GRACE_SECONDS
from calibrant.store.ledger import RunLedger

TRIES_PER_TEST = 3
# A model that makes nothing of this many tries is given no more.
TRIAL_TRIES = 20
_MOST_TRIES_PER_PASSAGE = 10

Write = Callable[[Topic], Awaitable[Case]]


class Rounds:
    def __init__(
        self, collection: Collection, ledger: RunLedger, progress: Progress, concurrency: int
    ) -> None:
        self._collection = collection
        self._ledger = ledger
        self._progress = progress
        self._concurrency = concurrency

    async def collect(self, write: Write, passages: Sequence[Passage], count: int) -> None:
        """If it is stopped or cancelled, the collection still gets what was finished."""
        waiting = deque(map(Topic, passages))
        before, tried = len(self._collection), 0
        while True:
            kept = len(self._collection) - before
            most_tries = (
                TRIES_PER_TEST * count if kept else min(TRIES_PER_TEST * count, TRIAL_TRIES)
            )
            size = min(count - kept, most_tries - tried, len(waiting))
            if size <= 0:
                return
            topics = [waiting.popleft() for _ in range(size)]
            outcomes: dict[int, Case | DropReason] = {}
            try:
                await self._try_each(write, topics, outcomes)
            finally:
                self._keep(outcomes)
            tried += size
            for position, topic in enumerate(topics):
                topic.tries += 1
                if topic.tries < _MOST_TRIES_PER_PASSAGE and outcomes[position] != "nothingToAsk":
                    waiting.append(topic)

    async def _try_each(
        self, write: Write, topics: Sequence[Topic], outcomes: dict[int, Case | DropReason]
    ) -> None:
        untried = enumerate(topics)

        async def worker() -> None:
            for position, topic in untried:
                try:
                    outcomes[position] = await write(topic)
                    self._progress.done += 1
                except DroppedError as dropped:
                    outcomes[position] = dropped.reason
                self._progress.cost_usd = self._ledger.spent_usd

        workers = [asyncio.create_task(worker()) for _ in topics[: self._concurrency]]
        try:
            finished, _ = await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
            for task in sorted(finished, key=workers.index):
                task.result()
        except BaseException:
            await self._wind_down(workers)
            raise

    async def _wind_down(self, workers: Sequence[asyncio.Task[None]]) -> None:
        """Calls in flight are paid for either way, so they get a moment to land."""
        self._ledger.is_closed = True
        await asyncio.wait(workers, timeout=GRACE_SECONDS)
        for task in workers:
            task.cancel()
        await asyncio.gather(*workers, return_exceptions=True)

    def _keep(self, outcomes: dict[int, Case | DropReason]) -> None:
        for _, outcome in sorted(outcomes.items()):
            if isinstance(outcome, Case):
                self._collection.add(outcome)
            else:
                self._collection.dropped[outcome] += 1
        self._progress.done = len(self._collection)
