"""Sharing a run's tests among the workers: a queued workflow for each chunk.

A worker runs one `admit_chunk` at a time, and that ends as soon as the worker could do with
more tests, or another run is kept waiting; `await_chunk` sees the chunk through. So a worker takes
chunks at its own pace, whatever its concurrency, and neither a slow test nor a slow run holds up
anything else.
"""

from concurrent.futures import wait
from typing import Any

from dbos import DBOS, SetEnqueueOptions

from calibrant.features.runs.crew import Chunk
from calibrant.jobs.station import station
from calibrant.store.queue import Ticket, is_wanted, open_tickets

CHUNK_QUEUE = "chunks"
SMALLEST_CHUNK, LARGEST_CHUNK = 100, 250
CHUNKS_WANTED = 200
POLL_SECONDS = 0.2
LEFT_TO_PEERS_SECONDS = 1.0
"""How long a busy worker leaves another run's chunk to those that are idle."""
LARGEST_BACKLOG = 32
"""In chunks. Each has a lease to keep alive, and is kept from other workers."""


def work_in_chunks(
    ticket: Ticket, test_count: int, *, answers_only: bool = False, in_order: bool = False
) -> None:
    """A phase of a run's workflow. It returns when no worker has a chunk of the run."""
    size = min(max(test_count // CHUNKS_WANTED, SMALLEST_CHUNK), LARGEST_CHUNK)
    if in_order:
        size = max(test_count, 1)
    for rank, start in enumerate(range(0, test_count, size), 1):
        # Every run's first chunks go before any run's later ones, so none waits for a long one.
        with SetEnqueueOptions(priority=rank):
            stop = min(start + size, test_count)
            DBOS.enqueue_workflow(CHUNK_QUEUE, admit_chunk, ticket, start, stop, answers_only)
    _await_chunks(ticket)


def workflow_id_of(ticket: Ticket) -> str:
    """Of the run's workflow. DBOS adds a dash and a number for each of its chunks."""
    return f"{ticket.run_id}.{ticket.number}.{ticket.attempt}"


def prepare_once(ticket: Ticket) -> None:
    """A chunk with no tests, so that one worker pays for the embeddings that all will use."""
    _await(ticket, 0, 0, False)


@DBOS.workflow(name="admit_chunk", max_recovery_attempts=None)
def admit_chunk(*chunk: Any) -> None:
    _admit(*chunk)
    DBOS.start_workflow(await_chunk, *chunk)


@DBOS.workflow(name="await_chunk", max_recovery_attempts=None)
def await_chunk(*chunk: Any) -> None:
    _await(*chunk)


@DBOS.step(name="admit")
def _admit(ticket: Ticket, start: int, stop: int, answers_only: bool) -> None:
    here = station()
    receipt = here.crew.submit(Chunk(Ticket(*ticket), start, stop, answers_only))
    while not receipt.has_room.wait(LEFT_TO_PEERS_SECONDS):
        here.hand_on_if_closing()
        if here.patiently(_is_another_run_kept_waiting):
            break
    here.hand_on_if_closing()


def _is_another_run_kept_waiting() -> bool:
    here = station()
    backlog = here.crew.backlog()
    others = [ticket for ticket in open_tickets(here.database) if ticket.run_id not in backlog]
    if not others or len(backlog) >= LARGEST_BACKLOG:
        return False
    return any(_chunks_of(ticket, ["ENQUEUED"], limit=1) for ticket in others)


@DBOS.step(name="await")
def _await(ticket: Ticket, start: int, stop: int, answers_only: bool) -> None:
    here, chunk = station(), Chunk(Ticket(*ticket), start, stop, answers_only)
    receipt = here.crew.submit(chunk)
    while not wait([receipt.done], POLL_SECONDS).done:
        here.hand_on_if_closing()
    here.hand_on_if_closing()
    here.crew.forget(chunk)


@DBOS.step(name="await_chunks")
def _await_chunks(ticket: Ticket) -> None:
    here = station()
    while here.patiently(lambda: is_wanted(here.database, ticket)):
        if not _chunks_of(ticket, ["ENQUEUED", "PENDING"], limit=1):
            break
        here.pause(POLL_SECONDS)
    else:
        # Those that have begun stop through their leases, and so keep what they paid for.
        if not_begun := _chunks_of(ticket, ["ENQUEUED"]):
            DBOS.cancel_workflows(not_begun)


def _chunks_of(ticket: Ticket, statuses: list[str], limit: int | None = None) -> list[str]:
    found = DBOS.list_workflows(
        workflow_id_prefix=f"{workflow_id_of(ticket)}-",
        status=statuses,
        limit=limit,
        load_input=False,
        load_output=False,
    )
    return [workflow.workflow_id for workflow in found]
