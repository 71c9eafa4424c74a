"""The batch phase of a run: after its answers, and before the ordinary calls that finish it."""

from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import islice

from calibrant.errors import CallError, LeaseLostError, RunStoppedError, StoreError
from calibrant.features.runs.batching import choice
from calibrant.features.runs.batching.drafting import BatchDraft, Need, Packer, needs_of
from calibrant.features.runs.batching.watching import Watch, intent_of
from calibrant.llm.batch.provider import BatchProvider
from calibrant.llm.batch.providers import provider_of
from calibrant.net.transfer import Transfers, UnconfirmedError
from calibrant.scorers.judged.base import JudgedScorer
from calibrant.store.batches import Batch
from calibrant.store.results import Slot

MOST_LOST_BATCHES = 3


class Buyer:
    """A verdict is sent by batch once in an attempt. What that does not bring stays missing."""

    def __init__(self, watch: Watch, batch: bool | None) -> None:
        self.watch = watch
        self._batches = watch.batches
        self._is_asked_for, self._is_forbidden = batch is True, batch is False
        self._scorers = choice.batchable_scorers(watch.job, is_asked_for=self._is_asked_for)
        self._awaited: set[str] = set()
        """Other runs' batches, which will bring verdicts that this one needs."""

    async def advance(self) -> bool:
        """Do what can be done now. True when the phase is over."""
        if not await self.watch.look(cancel=self._is_forbidden, give_up=self._is_forbidden):
            return False
        if self._is_forbidden:
            return True
        others = self._batches.open_in_launch()
        if self._awaited & {batch.id for batch in others}:
            return False
        earlier = self._batches.all()
        ended = [batch for batch in earlier if batch.attempt == self._batches.attempt]
        tried = {
            order[:3]
            for batch in ended
            if batch.ending == "settled"
            for order in self._batches.orders(batch)
        }
        if not (self._is_asked_for or ended or self._is_worth_waiting()):
            return True
        try:
            if sum(batch.ending == "lost" for batch in ended) >= MOST_LOST_BATCHES:
                raise CallError(f"{MOST_LOST_BATCHES} batches never reached the provider.")
            return not await self._buy(tried, others, len(earlier))
        except (StoreError, LeaseLostError):
            raise
        except (CallError, RunStoppedError) as error:
            return self._after_refusal(error.message)

    def _is_worth_waiting(self) -> bool:
        needs = islice(self._needs(self._scorers, set()), choice.BATCH_FROM)
        return sum(1 for _ in needs) == choice.BATCH_FROM

    def _needs(
        self, scorers: Mapping[str, JudgedScorer], tried: set[tuple[int, int, str]]
    ) -> Iterator[Need]:
        return needs_of(self._missing(), scorers, tried)

    def _missing(self) -> Iterator[Slot]:
        stored = self.watch.stored
        return self.watch.runs.missing(stored, range(stored.run.test_count), self._batches.attempt)

    async def _buy(self, tried: set[tuple[int, int, str]], others: list[Batch], count: int) -> bool:
        """Whether there is now something to wait for."""
        coming = {
            order.cache_key: each.id for each in others for order in self._batches.orders(each)
        }
        room = self._batches.room()
        self._awaited, packer, has_drafted = set(), Packer(room), False

        def not_coming(needs: Iterator[Need]) -> Iterator[Need]:
            for need in needs:
                if need.call.key in coming:
                    self._awaited.add(coming[need.call.key])
                else:
                    yield need

        async with Transfers() as transfers:
            for judge in dict.fromkeys(scorer.judge for scorer in self._scorers.values()):
                scorers = {key: each for key, each in self._scorers.items() if each.judge is judge}
                provider = provider_of(judge, transfers)
                needs = not_coming(self._needs(scorers, tried))
                with closing(packer.pack(needs, provider)) as drafts:
                    for draft in drafts:
                        if not await self._submit(draft, provider, count):
                            return True
                        count, has_drafted = count + 1, True
        # Ordinary calls would find the cap used up, though much of it is to come back.
        awaits_money = room is not None and room.may_grow and any(self._missing())
        return has_drafted or awaits_money or bool(self._awaited)

    async def _submit(self, draft: BatchDraft, provider: BatchProvider, earlier_count: int) -> bool:
        """False if things have changed since it was drafted, or its fate is not known."""
        upload = await provider.upload(draft.id, draft.lines)
        batch = Batch(
            draft.id,
            self.watch.stored.number,
            draft.orders[0].scorer,
            len(draft.orders),
            draft.worst_case,
            upload,
            datetime.now(UTC),
        )
        if not self._batches.intend(batch, draft.orders, earlier_count):
            return False
        try:
            provider_id = await provider.submit(intent_of(batch), draft.lines)
        except UnconfirmedError:
            return False
        except (CallError, RunStoppedError):
            self._batches.lose(batch)
            raise
        if not self._batches.confirm(batch, provider_id):
            with suppress(CallError):
                await provider.cancel(provider_id)
            return False
        self.watch.listener.notice(
            f"Sent {batch.line_count:,} judge calls of run {self.watch.stored.run.id} to "
            f"{provider.model.spec.model} as the batch {provider_id}. It may take a day."
        )
        return True

    def _after_refusal(self, cause: str) -> bool:
        if any(batch.ending is None for batch in self._batches.all()):
            return False  # The provider may take more once those are through.
        if self._is_asked_for:
            raise RunStoppedError(
                f"A batch could not be sent. {cause} The answers are kept; to judge them by "
                "ordinary calls, resume with --no-batch."
            )
        self.watch.listener.notice(f"A batch could not be sent, so calls go as usual. {cause}")
        return True
