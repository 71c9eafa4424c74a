"""A background run's workflow: a plain sequence of phases. The store has the last word."""

from dataclasses import replace

from dbos import DBOS, SetWorkflowID

from calibrant.features.runs.assignment import options_of, run_of
from calibrant.features.runs.resuming import with_current_project
from calibrant.features.suggestions.merging import suggest_for_new_run
from calibrant.jobs.batching import judge_by_batch
from calibrant.jobs.chunks import prepare_once, work_in_chunks, workflow_id_of
from calibrant.jobs.station import Station, station, stopping_on_error
from calibrant.store import queue
from calibrant.store.queue import Ticket

RUN_QUEUE = "runs"
MOST_ROUNDS = 3
"""A living worker that was taken for dead gives its chunks up. The next round does their rest."""


def dispatch(ticket: Ticket) -> None:
    """Any number of workers may do so: the workflow's id makes it happen once."""
    with SetWorkflowID(workflow_id_of(ticket)):
        DBOS.enqueue_workflow(RUN_QUEUE, carry_out_run, ticket)
    DBOS.wake_queue(RUN_QUEUE)


@DBOS.workflow(name="carry_out_run", max_recovery_attempts=None)
def carry_out_run(ticket: Ticket) -> None:
    ticket = Ticket(*ticket)  # It travels as a JSON list.
    with stopping_on_error(ticket):
        test_count, has_indexes, is_refereed = _size_up(ticket)
        if has_indexes:
            prepare_once(ticket)
        if not is_refereed:
            judge_by_batch(ticket, test_count)
        for number in range(1, MOST_ROUNDS + 1):
            work_in_chunks(ticket, test_count, in_order=is_refereed)
            if _finish(ticket, number < MOST_ROUNDS):
                break


@DBOS.step(name="size_up")
def _size_up(ticket: Ticket) -> tuple[int, bool, bool]:
    here = station()
    if found := here.patiently(lambda: run_of(here.database, here.folder, ticket)):
        _, stored = found
        has_indexes = bool(stored.plan.system and stored.plan.system.indexes)
        return stored.run.test_count, has_indexes, stored.plan.until_decided
    return 0, False, False


@DBOS.step(name="finish")
def _finish(ticket: Ticket, may_go_on: bool) -> bool:
    here = station()
    here.patiently(lambda: _suggest_fixes(here, ticket))  # While its escrow is still open.
    return here.patiently(lambda: queue.finish(here.database, ticket, may_go_on=may_go_on))


def _suggest_fixes(here: Station, ticket: Ticket) -> None:
    if (found := run_of(here.database, here.folder, ticket)) is None:
        return
    caller, stored = found
    is_done = stored.tally.done == stored.run.test_count * stored.run.repeats
    if stored.plan.merger and is_done and queue.is_wanted(here.database, ticket):
        stored = replace(stored, plan=with_current_project(caller, stored))
        suggest_for_new_run(caller, stored, use_cache=options_of(stored).cache)
