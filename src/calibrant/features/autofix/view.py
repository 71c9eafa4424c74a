"""A loop as people see it, and applying its result."""

from calibrant.domain.autofix import AutoFixLoop
from calibrant.domain.release import Release
from calibrant.domain.task import Task
from calibrant.errors import ConflictError
from calibrant.features.autofix.state import LoopRequest, LoopState
from calibrant.features.releases.versions import activate, find_release
from calibrant.features.tasks.managing import state_of
from calibrant.features.tuning.changing import prompt_of
from calibrant.store.tasks import StoredTask
from calibrant.store.workspaces import Workspace

_OF_THE_TASK = set(Task.model_fields) - {"kind", "suite_id", "status"}


def view_of(workspace: Workspace, stored: StoredTask) -> AutoFixLoop:
    task, state = stored.task, state_of(stored, LoopState)
    request = LoopRequest.model_validate_json(stored.request)
    subject, options = request.subject, request.options
    original = prompt_of(subject.baseline)
    return AutoFixLoop(
        **{name: getattr(task, name) for name in _OF_THE_TASK},
        status="humanReviewRequired" if task.pause_cause == "review" else task.status,
        suite=subject.suite,
        suite_id=subject.suite_id,
        system=subject.system,
        proposer=options.proposer,
        target_score=options.target_score,
        max_iterations=options.max_iterations + state.added_iterations,
        original_prompt=original,
        prompt=state.best_edit.after if state.best_edit else original,
        kept=state.kept,
        baseline_release=request.baseline_release,
        release=state.release,
        is_applied=bool(state.release and find_release(workspace, state.release).is_active),
        held_out=state.held_out,
        flagged_chunks=state.flagged_chunks,
        patches=state.patches,
        iterations=state.iterations,
        reviews=state.reviews,
    )


def apply_result(workspace: Workspace, stored: StoredTask) -> Release:
    loop = view_of(workspace, stored)
    if loop.release is None:
        raise ConflictError(f"{loop.id} has kept no patch, so there is nothing to apply.")
    anyway = f"To use it all the same: `calibrant releases activate {loop.release}`."
    if loop.held_out is None:
        raise ConflictError(
            f"{loop.id} is {loop.status}, and has not been measured on the held-out tests. {anyway}"
        )
    if loop.held_out.verdict == "worse":
        raise ConflictError(f"{loop.release} did worse on the held-out tests. {anyway}")
    return activate(workspace, loop.release)
