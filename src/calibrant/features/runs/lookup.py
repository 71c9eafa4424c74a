"""Finding runs, reading their results, and cancelling or deleting them."""

import time
from collections.abc import Iterable, Iterator

from calibrant.domain.result import ResultFilter, Row, result_id_of
from calibrant.domain.run import UNDER_WAY, Evidence
from calibrant.errors import ConflictError, InputError, NotFoundError
from calibrant.store.batches import has_open_batch
from calibrant.store.filtering import filtered_slots
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

LAST = "last"
CANCEL_WAIT_SECONDS = 8


def find_run(workspace: Workspace, reference: str) -> StoredRun:
    """By id or the start of one; `last`; or a system's name, for its latest run."""
    runs = workspace.runs
    if stored := runs.get(reference):
        return stored
    found = runs.latest(1, systems=[reference])
    if not found and reference == LAST:
        found = runs.latest(1)
    if not found and len(start := reference.removeprefix("run_")) >= 4:
        found = runs.starting_with(f"run_{start}")
    if not found:
        advice = (
            "`calibrant runs` lists them."
            if runs.latest(1)
            else "It has none yet: `calibrant run` or `grade` makes one."
        )
        raise NotFoundError(
            f"There is no run {reference!r} in the workspace {workspace.name!r} of "
            f"{workspace.database.location}. {advice}",
            field="run",
        )
    if len(found) > 1:
        ids = ", ".join(stored.run.id for stored in found)
        raise InputError(f"{reference!r} could be any of {ids}. Give more of the id.", field="run")
    return found[0]


def find_runs(workspace: Workspace, references: Iterable[str]) -> list[StoredRun]:
    """Each once, however often it is named."""
    found = (find_run(workspace, reference) for reference in references)
    return list({stored.run.id: stored for stored in found}.values())


def latest_launch(workspace: Workspace) -> list[StoredRun]:
    """The last run, with those that were started beside it."""
    return workspace.runs.of_launch(find_run(workspace, LAST).launch_id)


def running_launch(workspace: Workspace) -> list[StoredRun]:
    """The runs that the latest live command is working on."""
    running = runs_under_way(workspace)
    return [stored for stored in running if stored.launch_id == running[-1].launch_id]


def runs_under_way(workspace: Workspace, suite: str | None = None) -> list[StoredRun]:
    """Those that are queued or running, oldest first."""
    found = workspace.runs.latest(1000, suite=suite, unfinished=True, incidental=True)
    return [stored for stored in found[::-1] if stored.run.status in UNDER_WAY]


def read_rows(workspace: Workspace, stored: StoredRun, start: int = 0) -> Iterator[Row]:
    """From the `start`-th result on. A result's id ends in its number."""
    first_test, skipped_repeats = divmod(start, stored.run.repeats)
    slots = workspace.runs.slots(stored, first_test)
    for number, (_, case, result) in enumerate(slots, start - skipped_repeats):
        if number >= start:
            yield Row(result_id_of(stored.run.id, number), case, result)


def find_rows(
    workspace: Workspace, stored: StoredRun, start: int, only: ResultFilter | None, tag: str | None
) -> Iterator[tuple[int, Row]]:
    """Those from the `start`-th on that are of this kind and have this tag, with their numbers."""
    if not (only or tag):
        yield from enumerate(read_rows(workspace, stored, start), start)
        return
    repeats = stored.run.repeats
    for position, case, result in filtered_slots(
        workspace.database, stored, start // repeats, only, tag
    ):
        if (number := position * repeats + result.repeat) >= start:
            yield number, Row(result_id_of(stored.run.id, number), case, result)


def evidence_of(workspace: Workspace, stored: StoredRun) -> Evidence:
    return Evidence(stored.run, lambda: read_rows(workspace, stored))


def cancel_runs(workspace: Workspace, runs: list[StoredRun]) -> list[StoredRun]:
    """Returns once they have stopped, or failed to in good time. They can be resumed."""
    for stored in runs:
        workspace.runs.cancel(stored)
    deadline = time.monotonic() + CANCEL_WAIT_SECONDS
    while True:
        runs = [find_run(workspace, stored.run.id) for stored in runs]
        if (
            all(stored.run.status not in UNDER_WAY for stored in runs)
            or time.monotonic() > deadline
        ):
            return runs
        time.sleep(0.1)


def delete_run(workspace: Workspace, stored: StoredRun) -> None:
    if stored.run.status in UNDER_WAY:
        raise ConflictError(
            f"Run {stored.run.id} is {stored.run.status}. "
            f"Stop it first: `calibrant cancel {stored.run.id}`."
        )
    if has_open_batch(workspace.database, stored.number):
        raise ConflictError(
            f"Run {stored.run.id} has a batch at its provider. "
            f"Stop and settle that first: `calibrant cancel {stored.run.id}`."
        )
    workspace.tasks.require_unneeded(stored.run.id)
    workspace.runs.delete(stored)
