"""The batch phase of a background run."""

from dataclasses import replace
from time import monotonic

from dbos import DBOS

from calibrant.domain.progress import Listener
from calibrant.features.runs.assignment import Assignment, options_of, run_of
from calibrant.features.runs.batching import choice
from calibrant.features.runs.batching.buying import Buyer
from calibrant.features.runs.batching.watching import Watch, poll_delay
from calibrant.jobs.chunks import work_in_chunks
from calibrant.jobs.station import station, stopping_on_error
from calibrant.jobs.supplies import in_process_for
from calibrant.net.limiter import LocalLimiter
from calibrant.store.batches import has_open_batch
from calibrant.store.liveness import new_holder
from calibrant.store.queue import Ticket, is_wanted


def judge_by_batch(ticket: Ticket, test_count: int) -> None:
    """A phase of a run's workflow. What it does not get is left to the ordinary calls after it."""
    if _may_go_by_batch(ticket):
        work_in_chunks(ticket, test_count, answers_only=True)
        _await_batches(ticket)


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

    with stopping_on_error(ticket):
        return here.patiently(decide)
    return False


@DBOS.step(name="await_batches")
def _await_batches(ticket: Ticket) -> None:
    """It holds no lease: while it waits, the run is cancelled at once, or handed on at no cost."""
    with stopping_on_error(ticket):
        _wait_for_batches(ticket)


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
