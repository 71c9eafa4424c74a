"""The batch phase of a background run, and the batches that ended runs leave behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from time import monotonic

from dbos import DBOS

from calibrant.domain.progress import Listener
from calibrant.features.runs.assignment import Assignment, options_of, run_of
from calibrant.features.runs.batching import choice
from calibrant.features.runs.batching.buying import Buyer
from calibrant.features.runs.batching.leftovers import look_at_leftovers
from calibrant.features.runs.batching.watching import Watch, poll_delay
from calibrant.features.runs.crew import ending_for
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.chunks import work_in_chunks
from calibrant.jobs.station import Station, station
from calibrant.jobs.supplies import in_process_for
from calibrant.net.limiter import LocalLimiter
from calibrant.store import queue
from calibrant.store.batches import has_open_batch, left_behind
from calibrant.store.database import Database
from calibrant.store.liveness import new_holder
from calibrant.store.queue import Ticket, is_wanted
from calibrant.store.workspaces import workspace_by_id

_looked_at: dict[tuple[str, str], tuple[float, float, Listener]] = {}
"""For each run left behind: when this worker first saw it, when it is next due, and its log."""


def judge_by_batch(ticket: Ticket, test_count: int) -> None:
    """A phase of a run's workflow. What it does not get is left to the ordinary calls after it."""
    if _may_go_by_batch(ticket):
        work_in_chunks(ticket, test_count, answers_only=True)
        _await_batches(ticket)


def tend_leftovers(database: Database) -> None:
    """A chore. It settles what a cancelled or stopped run has at a provider."""
    runs = left_behind(database)
    for gone in _looked_at.keys() - set(runs):
        del _looked_at[gone]
    for workspace_id, run_id in runs:
        now, here = monotonic(), Station.current
        since, due, listener = _looked_at.get((workspace_id, run_id), (now, now, Listener()))
        if here is None or now < due:
            continue
        _looked_at[workspace_id, run_id] = since, now + poll_delay(now - since), listener
        workspace = workspace_by_id(database, workspace_id)
        if (stored := workspace.runs.get(run_id)) and stored.run.finished_at:
            look_at_leftovers(Caller(workspace, listener, here.folder), stored)


@DBOS.step(name="may_go_by_batch")
def _may_go_by_batch(ticket: Ticket) -> bool:
    here = station()

    def decide() -> bool:
        if (found := run_of(here.database, here.folder, ticket)) is None:
            return False
        stored = found[1]
        if has_open_batch(here.database, stored.number):
            return True
        if (batch := options_of(stored).batch) is not None:
            return batch
        if not choice.may_be_large_enough(stored):
            return False
        buyer = _buyer_for(ticket)
        return bool(buyer and choice.batchable_scorers(buyer.watch.job, is_asked_for=False))

    with _stopping_on_error(ticket):
        return here.patiently(decide)
    return False


@DBOS.step(name="await_batches")
def _await_batches(ticket: Ticket) -> None:
    """It holds no lease: while it waits, the run is cancelled at once, or handed on at no cost."""
    with _stopping_on_error(ticket):
        _wait_for_batches(ticket)


@contextmanager
def _stopping_on_error(ticket: Ticket) -> Iterator[None]:
    """Within the step, since an error that DBOS has recorded does not come back whole."""
    here = station()
    try:
        yield
    except Exception as error:
        here.pause(0)
        ending = ending_for(error, ticket.run_id)
        here.patiently(partial(queue.stop, here.database, ticket, *ending))


def _wait_for_batches(ticket: Ticket) -> None:
    here, started = station(), monotonic()
    if (buyer := here.patiently(lambda: _buyer_for(ticket))) is None:
        return
    due = started
    while here.patiently(lambda: is_wanted(here.database, ticket)):
        if monotonic() >= due:
            if here.patiently(lambda: here.carry_out(buyer.advance())):
                return
            due = monotonic() + poll_delay(monotonic() - started)
        here.pause(min(due - monotonic(), 5))


def _buyer_for(ticket: Ticket) -> Buyer | None:
    here = station()
    if (found := run_of(here.database, here.folder, ticket)) is None:
        return None
    caller, stored = replace(found[0], listener=Listener()), found[1]
    built = Assignment(caller, stored, in_process_for(caller, stored), new_holder(), LocalLimiter())
    watch = Watch(
        caller.workspace, caller.listener, built.job, stored, stored.attempt, built.launch.cache
    )
    return Buyer(watch, built.options.batch)
