"""A loop as callers see it."""

from calibrant.domain.autofix import AutoFixLoop
from calibrant.domain.task import Task
from calibrant.features.autofix.records import LoopRequest, LoopState
from calibrant.features.releases.versions import find_release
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
