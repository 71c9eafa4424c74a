"""One question to a preset's variants, side by side."""

import random
from concurrent.futures import FIRST_COMPLETED, wait

from calibrant.domain.arena import Impression, Preset, VariantAnswer
from calibrant.domain.case import Case
from calibrant.domain.end_users import Asked
from calibrant.errors import BudgetError, CallError, ConflictError
from calibrant.features.arena.intake import new_impression, require_same_question
from calibrant.features.arena.lineup import choose_variants
from calibrant.features.arena.picks import find_impression
from calibrant.features.arena.redacting import Redactor
from calibrant.features.arena.warm import OVER_BUDGET, start_answer
from calibrant.features.workspaces.caller import Caller
from calibrant.store.arena.budgets import close_budget, open_todays_budget
from calibrant.store.arena.claims import Claim
from calibrant.store.liveness import HEARTBEAT_SECONDS


def ask_variants(caller: Caller, preset: Preset, asked: Asked) -> Impression:
    """Asked again under the same external id, it gets only the answers that are missing."""
    workspace = caller.workspace
    if not preset.variants:
        raise ConflictError(
            f"The preset {preset.name!r} has no variants to ask. "
            "Add releases with `calibrant arena presets edit`.",
            field="preset",
        )
    asked = Redactor.of(workspace).record(asked)
    lineup = choose_variants(caller, preset, asked.question)
    order = random.SystemRandom().sample(lineup.variants, len(lineup.variants))
    draft = new_impression(
        caller, preset, "asked", asked, [VariantAnswer(variant=each) for each in order]
    ).model_copy(update={"left_out": lineup.left_out, "saved_usd": lineup.saved_usd})
    [impression_id] = workspace.impressions.add([(asked.external_id, draft)])
    impression = find_impression(workspace, impression_id)
    require_same_question(impression, asked)
    if _missing(impression):
        impression = _get_answers(caller, impression_id, preset)
    if not impression.shown:
        if any(each.result.error == OVER_BUDGET for each in impression.answers):
            raise BudgetError(OVER_BUDGET)
        causes = " ".join(f"{each.variant}: {each.result.error}" for each in impression.answers)
        raise CallError(f"No variant gave an answer. {causes}")
    return impression


def _missing(impression: Impression) -> dict[int, str]:
    """Variants by position. A failure stays once others may have been shown without it."""
    return {
        position: each.variant
        for position, each in enumerate(impression.answers)
        if not (each.result.answer or (each.result.error and impression.shown))
    }


def _get_answers(caller: Caller, impression_id: str, preset: Preset) -> Impression:
    """Each is stored as it comes, so that a crash loses none that was paid for."""
    workspace = caller.workspace
    budget = open_todays_budget(workspace.database, workspace.id, preset, "answers")
    claim = Claim(workspace.database, workspace.id)
    if not claim.take(impression_id):
        raise ConflictError(
            "The question with this externalId is being answered. Send it again in a moment.",
            field="externalId",
        )
    awaited = {}
    try:
        impression = find_impression(workspace, impression_id)
        case = Case(id=impression.id, question=impression.question)
        for position, variant in _missing(impression).items():
            awaited[start_answer(caller, variant, case, preset.wait_seconds, budget)] = position
        while awaited:
            for answered in wait(awaited, HEARTBEAT_SECONDS, FIRST_COMPLETED).done:
                claim.save(impression_id, awaited.pop(answered), answered.result())
            if awaited:
                claim.renew()
        impression = find_impression(workspace, impression_id)
        claim.finish(impression, needs_judging=bool(impression.shown))
        return impression
    finally:
        for abandoned in awaited:
            abandoned.cancel()
        claim.release()
        if not awaited:  # Otherwise calls may still be in flight, and what they hold stays drawn.
            close_budget(workspace.database, budget)
