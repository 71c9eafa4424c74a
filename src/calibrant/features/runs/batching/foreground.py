"""Waiting for batches in a command."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic

from calibrant.errors import CalibrantError, RunStoppedError, StoreError
from calibrant.features.runs.active import ActiveRun
from calibrant.features.runs.batching.buying import Buyer
from calibrant.features.runs.batching.watching import Watch, poll_delay
from calibrant.features.workspaces.caller import Caller
from calibrant.store.batches import has_open_batch
from calibrant.store.cache import SqlCache

_NOTICE_ENDING_SECONDS = 0.1


class BatchPhase:
    def __init__(self, caller: Caller, batch: bool | None, cache: SqlCache) -> None:
        self._caller = caller
        self._batch = batch
        self._cache = cache
        self._buyers: dict[ActiveRun, Buyer] = {}

    async def carry_out(self, runs: Sequence[ActiveRun]) -> None:
        """With the runs' leases held. Batches go on if this task is cancelled."""
        workspace, listener = self._caller.workspace, self._caller.listener
        for run in runs:
            watch = Watch(workspace, listener, run.job, run.stored, run.lease.attempt, self._cache)
            self._buyers[run] = Buyer(watch, self._batch)
            if run.job.ledger.budget:
                run.job.ledger.budget.give_back()
        try:
            with listener.watch([buyer.watch.progress for buyer in self._buyers.values()]):
                await self._wait_for(list(runs))
        finally:
            for run in runs:
                self._catch_up(run)

    async def settle_cancelled(self) -> None:
        """Once the leases are gone: a run is cancelled at once, but its batch takes a while."""
        started = monotonic()
        watches = [buyer.watch for run, buyer in self._buyers.items() if _is_cancelled(run)]
        try:
            while watches := [each for each in watches if not await each.look(cancel=True)]:
                self._caller.listener.notice(
                    "Waiting for the provider to cancel the batch, to keep what it finished."
                )
                await asyncio.sleep(poll_delay(monotonic() - started))
        except CalibrantError as error:
            self._caller.listener.notice(error.message)

    async def _wait_for(self, runs: list[ActiveRun]) -> None:
        started = monotonic()
        while runs := [run for run in runs if not await self._advance(run)]:
            until = monotonic() + poll_delay(monotonic() - started)
            while (left := until - monotonic()) > 0 and not any(run.ending for run in runs):
                await asyncio.sleep(min(left, _NOTICE_ENDING_SECONDS))

    async def _advance(self, run: ActiveRun) -> bool:
        if run.ending:
            return True
        try:
            with suppress(TimeoutError):
                async with run.until_stopped():
                    return await self._buyers[run].advance()
        except RunStoppedError as error:
            if isinstance(error, StoreError) and error.is_passing:
                return False
            run.stop_for(error)
        return True

    def _catch_up(self, run: ActiveRun) -> None:
        """A batch's results and cost go straight to the store, and not through the lease."""
        workspace, run_id = self._caller.workspace, run.stored.run.id
        if now := workspace.runs.get(run_id):
            progress, tally = run.progress, now.tally
            progress.done, progress.scored = tally.done, tally.scored
            progress.score_sum = tally.score_sum
            run.lease.note_cost(now.run.cost_usd)
        if not _is_cancelled(run) and has_open_batch(workspace.database, run.stored.number):
            self._caller.listener.notice(
                f"The batch of run {run_id} goes on at its provider. --resume waits for it, "
                f"and `calibrant cancel {run_id}` stops it."
            )


def _is_cancelled(run: ActiveRun) -> bool:
    return run.ending is not None and run.ending[0] == "cancelled"
