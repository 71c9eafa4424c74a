"""Putting one of a search's trials to work."""

from calibrant.domain.release import Release
from calibrant.errors import ConflictError
from calibrant.features.autorag.records import (
    SearchRequest,
)
from calibrant.features.autorag.view import find_trial, view_of
from calibrant.features.releases.setups import has_other_code
from calibrant.features.releases.versions import activate
from calibrant.features.tuning.changing import with_settings
from calibrant.features.workspaces.caller import Caller
from calibrant.store.tasks import StoredTask


def apply_trial(caller: Caller, stored: StoredTask, number: int | None) -> Release:
    """Release a trial's settings, and make that release the active one."""
    request = SearchRequest.model_validate_json(stored.request)
    subject, workspace = request.subject, caller.workspace
    trial, setup = find_trial(view_of(stored), number), subject.baseline
    if has_other_code(setup):
        raise ConflictError(
            f"The code of {subject.system!r} has changed since {stored.task.id} tried it. Search "
            "again, or put the settings in the suite file with --write."
        )
    if not workspace.releases.all(subject.system):  # So that there is one to roll back to.
        workspace.releases.put(subject.system, setup)
    if trial.number:
        setup = with_settings(caller, setup, trial.settings, request.models)
    return activate(workspace, workspace.releases.put(subject.system, setup).id)
