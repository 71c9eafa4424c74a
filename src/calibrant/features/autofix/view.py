"""A loop as people see it, and applying its result."""

from pathlib import Path
from typing import Any

from calibrant.domain.autofix import AutoFixLoop
from calibrant.domain.release import Release
from calibrant.domain.task import Task
from calibrant.errors import ConflictError
from calibrant.features.autofix.patches import edits_of
from calibrant.features.autofix.state import LoopRequest, LoopState
from calibrant.features.releases.versions import activate, find_release
from calibrant.features.tasks.managing import state_of
from calibrant.features.tuning.changing import prompt_of
from calibrant.features.tuning.writing import write_back
from calibrant.files.suite_file import read_suite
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
    return activate(workspace, _measured_release(view_of(workspace, stored)))


def write_result(loop: AutoFixLoop, path: Path) -> list[str]:
    """Put the kept patches in a suite file. Gives the keys that changed."""
    _measured_release(loop)
    kept = [patch for patch in loop.patches if patch.id in loop.kept]
    settings: dict[str, Any] = {}
    if loop.prompt != loop.original_prompt:
        settings["prompt"] = loop.prompt
    spec = read_suite(path).spec.systems.get(loop.system)
    exclusions, rewrites = edits_of([patch for patch in kept if patch.kind != "prompt-edit"])
    for key, new in (("exclusions", exclusions), ("patches", rewrites)):
        present = getattr(spec, key, [])
        if missing := [edit for edit in new if edit not in present]:
            settings[key] = [edit.model_dump(mode="json") for edit in (*present, *missing)]
    return list(write_back(path, loop.system, settings))


def _measured_release(loop: AutoFixLoop) -> str:
    if loop.release is None:
        raise ConflictError(f"{loop.id} has kept no patch, so there is nothing to apply.")
    anyway = f"To use it all the same: `calibrant releases activate {loop.release}`."
    if loop.held_out is None:
        raise ConflictError(
            f"{loop.id} is {loop.status}, and has not been measured on the held-out tests. {anyway}"
        )
    if loop.held_out.has_fallen:
        raise ConflictError(f"{loop.release} scored lower on the held-out tests. {anyway}")
    return loop.release
