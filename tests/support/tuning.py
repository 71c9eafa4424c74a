"""Trials of the project's suite, under a task that the test itself holds."""

from contextlib import contextmanager

from calibrant.domain.record import Record
from calibrant.features.suites.loading import load_file
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import create_task
from calibrant.features.tuning.subject import cases_of, choose_subject
from calibrant.features.tuning.trials import Trials
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace


@contextmanager
def trials_in(folder, escrow_usd=10.0):
    """Gives the `Trials` of suite.yaml's one system, and the suite's tests."""
    with open_workspace() as workspace:
        caller = Caller(workspace, folder=folder)
        subject = choose_subject(caller, load_file(caller, folder / "suite.yaml", {}), None)
        stored = create_task(caller, "autofix", Record(), worst_case_usd=escrow_usd)
        workspace.tasks.begin_attempt(stored.task.id, "test")
        yield Trials(ActiveTask(caller, stored, "test"), subject), cases_of(workspace, subject)
