"""A job that is under way survives an upgrade. The check itself is in `test_snapshots.py`."""

import re

import pytest

from calibrant.jobs import batching, chunks, runs
from scripts.snapshots.replays import SITUATIONS, workflow_steps
from scripts.snapshots.surfaces import queued_jobs
from scripts.write_snapshots import complaint


def test_every_workflow_and_step_is_reached():
    declared = {kind: set(queued_jobs()[kind]["has"].split()) for kind in ("workflows", "steps")}
    taken = " ".join(each for entry in workflow_steps().values() for each in entry["is"].values())
    unseen = declared["workflows"] - set(SITUATIONS) | declared["steps"] - set(
        re.findall(r"\w+", taken)
    )
    assert not unseen, "Add a situation that reaches it, in scripts/snapshots/replays.py"
    assert "fails with" not in taken


def in_another_order(ticket, test_count):
    if batching._may_go_by_batch(ticket):
        batching._await_batches(ticket)
        batching.work_in_chunks(ticket, test_count, answers_only=True)


@pytest.mark.parametrize(
    ("module", "name", "value", "situation"),
    [
        (runs, "judge_by_batch", in_another_order, "a run with documents, by batch"),
        (runs, "prepare_once", lambda ticket: None, "a run with documents, by batch"),
        (runs, "prepare_once", lambda ticket: chunks.DBOS.sleep(1), "a run with documents"),
        (runs, "MOST_ROUNDS", 2, "a run that is left undone"),
        (chunks, "SMALLEST_CHUNK", 50, "a run with documents, by batch"),
        (chunks, "CHUNKS_WANTED", 150, "a large run"),
        (chunks, "LARGEST_CHUNK", 500, "a huge run"),
        (runs, "Ticket", lambda workspace_id, run_id: None, "a small run"),
    ],
)
def test_a_change_in_the_steps_is_named(monkeypatch, module, name, value, situation):
    monkeypatch.setattr(module, name, value)
    said = complaint("workflow_steps", workflow_steps())
    assert f"the workflow carry_out_run: its steps for {situation}" in said
    assert "give the changed one a new name" in said
