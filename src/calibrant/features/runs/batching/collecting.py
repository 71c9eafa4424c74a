"""Reading a finished batch's replies, pricing them, and turning them into scores."""

from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import IO

from calibrant.features.runs.batching.choice import judged_scorers
from calibrant.features.runs.batching.drafting import line_id
from calibrant.features.runs.job import Job
from calibrant.llm.batch.offers import PRICE_SHARE
from calibrant.llm.batch.provider import BatchProvider, Status
from calibrant.llm.usage import cost_of
from calibrant.llm.wire import MALFORMED, Completion
from calibrant.net.bodies import decode, encode
from calibrant.scorers.judged.jury import is_settled
from calibrant.store.batches import Order
from calibrant.store.budget import MICRO_DOLLARS, micro_dollars
from calibrant.store.results import Placed, Slot

MOST_DOWNLOADS = 5


@dataclass
class Replies:
    """They come in any order and are used in the tests', so they wait in a file."""

    provider: BatchProvider
    orders: Sequence[Order]
    file: IO[bytes]
    offsets: dict[int, int] = field(default_factory=dict)
    """By the number of the line."""
    problem: str | None = None
    """The first reason given for a line that was not served."""
    unusable_count: int = 0
    _cost_usd: float = 0.0

    @property
    def cost_usd(self) -> float | None:
        return None if self.provider.model.price is None and self.offsets else self._cost_usd

    @property
    def charged(self) -> int:
        return micro_dollars(self._cost_usd)

    async def download(self, batch_id: str, status: Status) -> None:
        """A gateway's page in place of the file must not lose what was paid for."""
        served_count = status.succeeded_count
        for downloads_left in reversed(range(MOST_DOWNLOADS)):
            await self._download_once(batch_id, status)
            is_whole = len(self.offsets) >= served_count and (self.offsets or self.problem)
            if is_whole or not downloads_left:
                break
            status = await self.provider.poll(status.id)
            served_count = max(served_count, status.succeeded_count)
        # What the provider says it served, but did not hand over, was billed all the same.
        unseen = [each.worst_case for n, each in enumerate(self.orders) if n not in self.offsets]
        lost_count = max(0, served_count - len(self.offsets))
        self._cost_usd += sum(sorted(unseen, reverse=True)[:lost_count]) / MICRO_DOLLARS

    async def _download_once(self, batch_id: str, status: Status) -> None:
        numbers = {line_id(batch_id, number): number for number in range(len(self.orders))}
        async for line in self.provider.results(batch_id, status):
            number = numbers.get(line.id)
            if number is None or number in self.offsets:
                continue
            if line.reply is None:
                self.problem = self.problem or line.problem
                continue
            self.offsets[number] = self.file.tell()
            self.file.write(encode(line.reply) + b"\n")
            self._cost_usd += self._priced(number, line.reply)[1] or 0

    async def scored(self, job: Job, slots: Iterable[Slot]) -> AsyncIterator[Placed]:
        """The results that gain a score. One that needs no other call is concluded."""
        scorers = judged_scorers(job)
        numbers = {self.orders[number][:3]: number for number in self.offsets}
        for position, case, result in slots:
            if result.answer is None:
                continue
            scores = {}
            for key, scorer in scorers.items():
                number = numbers.get((position, result.repeat, key))
                if number is None or is_settled(key, result.scores):
                    continue
                started = perf_counter()
                self.file.seek(self.offsets[number])
                reply, cost_usd = self._priced(number, decode(self.file.readline()))
                cache_key = self.orders[number].cache_key
                score = reply and scorer.score_from(case, result.answer, cache_key, reply, cost_usd)
                if score:
                    scores[key] = score
                    job.harness.observe(key, score, perf_counter() - started)
                else:
                    self.unusable_count += 1
            if scores:
                graded = result.model_copy(update={"scores": result.scores | scores})
                yield position, await job.harness.evaluate(case, graded, answers_only=True)

    def _priced(self, number: int, reply: object) -> tuple[Completion | None, float | None]:
        model = self.provider.model
        try:
            completion = model.wire.read(reply)
        except MALFORMED:
            completion = None
        if model.price is None:
            return completion, None
        if completion is None or completion.usage is None:
            return completion, self.orders[number].worst_case / MICRO_DOLLARS
        # Not every provider gives its discount for cached input on top of a batch's.
        usage = completion.usage._replace(cache_read_tokens=0)
        return completion, cost_of(model.price, usage) * PRICE_SHARE
