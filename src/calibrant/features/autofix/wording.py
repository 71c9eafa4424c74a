"""A loop in words, for the terminal and the web alike. All of it is plain text."""

from calibrant.domain.autofix import STANDING, AutoFixLoop, ProposedPatch
from calibrant.domain.phrases import counted
from calibrant.domain.run import UNDER_WAY
from calibrant.features.reports.formats import wording


def headline(loop: AutoFixLoop) -> str:
    if loop.held_out and loop.status != "humanReviewRequired":
        return loop.held_out.summary
    if loop.status == "humanReviewRequired":
        review = loop.reviews[-1]
        why = "has stopped improving" if review.cause == "plateau" else "has nothing more to try"
        held_out = loop.held_out.summary if loop.held_out else "The held-out tests are unseen."
        return (
            f"Review required: the loop {why}, at {wording.score(review.score)} against a target "
            f"of {loop.target_score:g}. {held_out}"
        )
    if loop.pause_cause == "escrow":
        return "Paused: the escrow has run out. Add funds, or end the loop."
    if loop.status in UNDER_WAY:
        return f"{loop.activity or loop.status.capitalize()}."
    return f"{loop.status.capitalize()}, before any gain was measured on the held-out tests."


def title_of(patch: ProposedPatch) -> str:
    if patch.kind == "prompt-edit":
        return f"Prompt edit, on top of {patch.parent}" if patch.parent else "Prompt edit"
    action = "Exclude from" if patch.kind == "chunk-exclusion" else "Rewrite in"
    return f"{action} {patch.doc} {list(patch.span or ())}"


def standing_of(loop: AutoFixLoop, patch: ProposedPatch) -> str:
    if patch.status not in STANDING:
        return patch.status
    if patch.id not in loop.kept:
        return "runner-up"
    return "accepted" if patch.status == "accepted" else "kept"


def evidence_text(patch: ProposedPatch) -> str:
    if (evidence := patch.evidence) is None:
        return ""
    before, after = wording.score(evidence.score_before), wording.score(evidence.score_after)
    fixed, broken = (wording.some_of(ids) or "none" for ids in (evidence.fixed, evidence.broken))
    tests = counted(evidence.test_count, "test")
    return f"From {before} to {after} on {tests}. Fixed: {fixed}. Broken: {broken}."
