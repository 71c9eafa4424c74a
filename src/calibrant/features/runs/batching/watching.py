"""Following a run's open batches: finding them again, cancelling them, and settling them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryFile

from calibrant.domain.progress import Listener, Progress
from calibrant.errors import CallError, RunStoppedError
from calibrant.features.runs.batching.choice import judged_scorers
from calibrant.features.runs.batching.collecting import Replies
from calibrant.features.runs.job import Job
from calibrant.llm.batch.provider import SEARCH_MARGIN, BatchProvider, Intent, Status
from calibrant.llm.batch.providers import provider_of
from calibrant.net.problems import RejectedError
from calibrant.net.transfer import GoneError, Transfers
from calibrant.store.batches import Batch, Batches
from calibrant.store.cache import SqlCache
from calibrant.store.results import Placed
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

SHOW_UP_WITHIN = timedelta(minutes=2)
"""How long a batch must stay out of its provider's list before it counts as never made."""
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 1.0, 60.0
_SAVED_AT_ONCE = 250


def poll_delay(seconds_waited: float) -> float:
    return min(max(seconds_waited / 10, FIRST_POLL_SECONDS), LONGEST_POLL_SECONDS)


def intent_of(batch: Batch) -> Intent:
    return Intent(batch.id, batch.line_count, batch.created_at, batch.upload)


class Watch:
    """Keeps nothing that matters in memory, so any process can take over from any other."""

    def __init__(
        self,
        workspace: Workspace,
        listener: Listener,
        job: Job,
        stored: StoredRun,
        attempt: int,
        cache: SqlCache,
    ) -> None:
        self.job = job
        self.stored = stored
        self.listener = listener
        self.runs = workspace.runs
        self.batches = Batches(workspace.database, stored, attempt)
        self.progress = Progress(f"{job.name} (batch)", 0)
        self._cache = cache
        self._meter = job.meter_for(stored)

    async def look(self, *, cancel: bool = False, give_up: bool = False) -> bool:
        """One look at each open batch. True if none is left.

        `give_up` writes off, at its worst case, a batch that cannot be told from others.
        """
        open_batches = [batch for batch in self.batches.all() if batch.ending is None]
        finished_lines, open_count = 0, 0
        async with Transfers() as transfers:
            for batch in open_batches:
                provider = provider_of(judged_scorers(self.job)[batch.scorer].judge, transfers)
                self.batches.move_hold(batch)
                try:
                    finished = await self._look_at(batch, provider, cancel, give_up)
                except RejectedError as error:
                    self._write_off_or_stop(batch, provider, error, cancel)
                    finished = None
                except CallError as error:
                    self.listener.notice(f"{error.message} The batch will be looked at again.")
                    finished = 0
                open_count += finished is not None
                finished_lines += batch.line_count if finished is None else finished
        self.progress.total = sum(batch.line_count for batch in open_batches)
        self.progress.done = finished_lines
        return not open_count

    async def _look_at(
        self, batch: Batch, provider: BatchProvider, cancel: bool, give_up: bool
    ) -> int | None:
        """How many of its lines are finished; None once it has ended."""
        provider_id = batch.provider_id
        if provider_id is None:
            taken = self.batches.provider_ids_since(batch.created_at - 2 * SEARCH_MARGIN)
            provider_id, is_undecided = await provider.find(intent_of(batch), taken)
            if provider_id is None:
                return None if self._has_ended(batch, provider, is_undecided, give_up) else 0
            self.batches.confirm(batch, provider_id)
            self.listener.notice(f"Found the batch {provider_id} again; it is not bought twice.")
        status = await provider.poll(provider_id)
        if cancel and not status.is_final and not status.state.startswith("cancel"):
            with suppress(CallError):  # It may just have ended. If not, the next look asks again.
                await provider.cancel(provider_id)
            status = await provider.poll(provider_id)
        if not status.is_final:
            return status.succeeded_count + status.failed_count
        await self._collect(batch, provider, status)
        return None

    def _has_ended(
        self, batch: Batch, provider: BatchProvider, is_undecided: bool, give_up: bool
    ) -> bool:
        """Of a batch that a search did not find."""
        now, run_id = datetime.now(UTC), self.stored.run.id
        if is_undecided and give_up:
            self._write_off(batch, provider)
        elif is_undecided:
            self.listener.notice(
                f"The provider has a running batch that may be the one that run {run_id} sent, and "
                "only its end will tell. Waiting for it, so as not to pay twice; "
                f"`calibrant retry {run_id} --no-batch` goes on without it."
            )
            return False
        elif now - batch.created_at > SEARCH_MARGIN or (
            batch.missed_at and now - batch.missed_at >= SHOW_UP_WITHIN
        ):
            self.batches.lose(batch)
        else:
            if batch.missed_at is None:
                self.batches.note_missed(batch)
                self.listener.notice(
                    f"A batch of run {run_id} may not have reached its provider. Watching for it "
                    f"for {SHOW_UP_WITHIN.seconds} s, so as not to pay twice."
                )
            return False
        return True

    def _write_off_or_stop(
        self, batch: Batch, provider: BatchProvider, error: RejectedError, cancel: bool
    ) -> None:
        if not cancel:
            hint = "Is the key of the same account? " if isinstance(error, GoneError) else ""
            raise RunStoppedError(
                f"The batch {batch.provider_id or batch.id} cannot be read. {error.message} "
                f"{hint}To go on without it, resume with --no-batch."
            )
        self._write_off(batch, provider)

    def _write_off(self, batch: Batch, provider: BatchProvider) -> None:
        self.batches.write_off(batch, is_priced=provider.model.price is not None)
        self.listener.notice(
            f"Gave up a batch of {batch.line_count:,} judge calls, and counted its worst case "
            "as spent. If it is still running, cancel it at the provider."
        )

    async def _collect(self, batch: Batch, provider: BatchProvider, status: Status) -> None:
        orders = self.batches.orders(batch)
        positions = range(orders[0].position, orders[-1].position + 1)
        with TemporaryFile() as file:
            replies = Replies(provider, orders, file)
            await replies.download(batch.id, status)
            slots = self.runs.missing(self.stored, positions, self.batches.attempt)
            unsaved: list[Placed] = []
            async for placed in replies.scored(self.job, slots):
                unsaved.append(placed)
                if len(unsaved) == _SAVED_AT_ONCE:
                    self._save(batch, unsaved)
                    unsaved = []
            self._save(batch, unsaved)
        self.batches.settle(batch, replies.cost_usd, replies.charged)
        self._meter.flush()
        if lacking := len(orders) - len(replies.offsets) + replies.unusable_count:
            cause = status.problem or replies.problem
            self.listener.notice(
                f"The batch {status.id} ({status.state}) gave no usable verdict for {lacking:,} of "
                f"its {len(orders):,} calls." + (f" The provider said: {cause}" if cause else "")
            )

    def _save(self, batch: Batch, placed: Sequence[Placed]) -> None:
        for _, result in self.batches.save(batch, placed, self._cache):
            self._meter.finished(result)
