"""Picks: a winner, a tie, or both bad."""

from collections.abc import Iterator
from datetime import UTC, datetime

from calibrant.domain.arena import Impression, Outcome, Pick, PreferencePair
from calibrant.errors import ConflictError, InputError, NotFoundError
from calibrant.features.arena.demoting import review_picks
from calibrant.features.arena.presets import find_preset
from calibrant.features.arena.wording import grounds
from calibrant.features.workspaces.caller import Caller
from calibrant.files.remarks import excerpt
from calibrant.store.workspaces import Workspace


def find_impression(workspace: Workspace, impression_id: str) -> Impression:
    if impression := workspace.impressions.get(impression_id):
        return impression
    raise NotFoundError(
        f"There is no impression {excerpt(impression_id)}. "
        "`calibrant arena impressions` lists them.",
        field="impression",
    )


def record_pick(
    caller: Caller, impression_id: str, outcome: Outcome, winner: str | None = None
) -> Impression:
    """A pick is final, since it reveals the variants. Sending the same one again is harmless."""
    workspace = caller.workspace
    impression = find_impression(workspace, impression_id)
    pick = new_pick(impression, outcome, winner, caller.user)
    if workspace.impressions.add_pick(impression, pick):
        after_picks(caller, impression.preset_id)
    impression = find_impression(workspace, impression_id)
    kept = impression.pick
    if kept and (kept.outcome, kept.winner) != (pick.outcome, pick.winner):
        raise ConflictError(
            f"{impression.id} has another pick already. A pick cannot be changed, since the "
            "variants are no longer hidden after it."
        )
    return impression


def new_pick(impression: Impression, outcome: Outcome, winner: str | None, user: str) -> Pick:
    """`winner` is a label or, for answers that were never hidden, a variant."""
    shown = impression.shown
    if impression.erased_at:
        raise ConflictError(f"{impression.id} has been erased.")
    if impression.awaits_answers:
        raise ConflictError(f"{impression.id} is still waiting for an answer.")
    if len(shown) < 2:
        raise ConflictError(f"{impression.id} has fewer than two answers, so none can be picked.")
    if (outcome == "winner") != (winner is not None):
        raise InputError(
            "Give either a `winner`, or the `outcome` tie or both-bad.", field="winner"
        )
    variants = [] if impression.source == "asked" else [each.variant for each in shown.values()]
    if winner is not None and winner not in variants:
        if (chosen := shown.get(winner.upper())) is None:
            raise InputError(
                f"No answer is called {excerpt(winner)}. "
                f"Choose from: {', '.join([*shown, *variants])}.",
                field="winner",
            )
        winner = chosen.variant
    return Pick(outcome=outcome, winner=winner, picked_by=user, picked_at=datetime.now(UTC))


def after_picks(caller: Caller, preset_id: str | None) -> None:
    """Called once new picks are stored, whether they were made here, logged or imported."""
    for change in review_picks(caller.workspace, preset_id) if preset_id else ():
        caller.listener.notice(
            f"{change.variant} has been demoted from {change.preset!r}. {' '.join(grounds(change))}"
        )


def preference_pairs(workspace: Workspace, preset: str | None = None) -> Iterator[PreferencePair]:
    """One for each answer that lost to a winner, oldest first. By default, of every preset."""
    preset_id = None if preset is None else find_preset(workspace, preset).id
    for impression in workspace.impressions.stream(preset_id, picked=True):
        winner = impression.pick.winner if impression.pick else None
        if winner is None or impression.erased_at:
            continue
        texts = {e.variant: e.result.answer.text for e in impression.answers if e.result.answer}
        chosen = texts.pop(winner)
        for rejected in dict.fromkeys(texts.values()):
            if rejected != chosen:
                yield PreferencePair(impression.question, chosen, rejected, impression.id)
