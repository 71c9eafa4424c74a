"""A person's answer to a loop that waits for one."""

from datetime import UTC, datetime

from pydantic import Field

from calibrant.domain.autofix import STANDING, ProposedPatch
from calibrant.domain.record import Record, Text
from calibrant.errors import ConflictError, InputError, choices_hint
from calibrant.features.autofix.records import (
    LONGEST_GUIDELINES,
    MOST_ITERATIONS,
    LoopRequest,
    LoopState,
)
from calibrant.features.tasks.managing import amend_state
from calibrant.features.workspaces.caller import Caller
from calibrant.store.tasks import StoredTask


class Decision(Record):
    guidelines: Text | None = Field(None, max_length=LONGEST_GUIDELINES)
    """For the proposer, from now on. They bring one more iteration if none is left."""
    accept: list[str] = Field(default_factory=list)
    """Patches' ids. An accepted prompt is kept, unless one that builds on it does better."""
    reject: list[str] = Field(default_factory=list)
    """Patches' ids. Prompts that build on a rejected one go with it."""
    more_iterations: int = Field(0, ge=0, le=MOST_ITERATIONS)
    finish: bool = False
    """Use no further iteration: measure on the held-out tests, and end."""


def record_decision(caller: Caller, stored: StoredTask, decision: Decision) -> None:
    request = LoopRequest.model_validate_json(stored.request)
    _check(decision, request)

    def decided(state: LoopState) -> LoopState:
        if (review := state.open_review) is None:
            raise ConflictError(f"{stored.task.id} is not waiting for a review.")
        answer = {
            "reviewer": caller.user,
            "reviewed_at": datetime.now(UTC),
            "guidelines": decision.guidelines,
            "accepted": decision.accept,
            "rejected": decision.reject,
        }
        left = request.options.max_iterations + state.added_iterations - len(state.iterations)
        more = decision.more_iterations or int(bool(decision.guidelines) and not left)
        changes = {
            "reviews": [*state.reviews[:-1], review.model_copy(update=answer)],
            "added_iterations": state.added_iterations + more,
            "is_final": decision.finish,
            "held_out": None,  # It was of the patches as they stood.
        }
        return _with_verdicts(state, decision).model_copy(update=changes)

    amend_state(caller.workspace, stored, LoopState, decided)


def _check(decision: Decision, request: LoopRequest) -> None:
    wants_more = bool(decision.guidelines or decision.more_iterations)
    if wants_more and decision.finish:
        raise InputError(
            "Guidelines and more iterations are of no use to a loop that is to finish. "
            "Give one or the other.",
            field="finish",
        )
    if decision.guidelines and not request.edits_prompt:
        raise InputError(
            "This loop edits no prompt, so guidelines would change nothing.", field="guidelines"
        )
    if both := set(decision.accept) & set(decision.reject):
        raise InputError(f"{min(both)} cannot be both accepted and rejected.", field="reject")


def _with_verdicts(state: LoopState, decision: Decision) -> LoopState:
    rejected = {_passed(state, patch_id, "reject").id for patch_id in decision.reject}
    for patch in state.patches:
        if patch.status in STANDING and rejected.intersection(state.lineage(patch)):
            state = state.with_patch(patch, status="rejected")
    for patch_id in decision.accept:
        state = state.with_patch(_passed(state, patch_id, "accept"), status="accepted")
    return state


def _passed(state: LoopState, patch_id: str, field: str) -> ProposedPatch:
    if (patch := state.patch(patch_id)) is None:
        hint = choices_hint(patch_id, (each.id for each in state.patches))
        raise InputError(f"The loop has no patch {patch_id[:40]!r}. {hint}", field=field)
    if field == "accept" and patch.status not in STANDING:
        raise InputError(
            f"{patch.id} was {patch.status}, and only a patch that passed can be accepted.",
            field=field,
        )
    return patch
