"""Which of a preset's variants are asked one question."""

import random
from typing import NamedTuple

from calibrant.domain.arena import Preset
from calibrant.domain.case import Question, question_text
from calibrant.features.arena.predicting import History
from calibrant.features.arena.prefiltering import history_of
from calibrant.features.workspaces.caller import Caller
from calibrant.store.arena.savings import usual_cost_usd

SECOND_CHANCE = 0.2
"""How often a dropped variant is asked after all. Otherwise a bad start would be final."""


class Lineup(NamedTuple):
    variants: list[str]
    left_out: list[str]
    saved_usd: float | None
    """What asking those left out would have been expected to cost."""


def choose_variants(caller: Caller, preset: Preset, question: Question) -> Lineup:
    workspace, left_out = caller.workspace, []
    if len(preset.variants) > max(preset.prefilter_keep, 2):
        history = history_of(workspace, preset, preset.suite, preset.variants)
        left_out = choose_left_out(history, preset, question_text(question), random.Random())
    costs = [usual_cost_usd(workspace.database, preset.id, variant) for variant in left_out]
    known = [cost for cost in costs if cost is not None]
    return Lineup(
        [variant for variant in preset.variants if variant not in left_out],
        left_out,
        saved_usd=sum(known) if costs and known == costs else None,
    )


def choose_left_out(
    history: History, preset: Preset, question: str, chance: random.Random
) -> list[str]:
    """The incumbent is always asked, since demotion rests on it; and a pick needs two answers."""
    dropped = history.prefilter(preset.variants, question, preset.prefilter_keep).dropped
    left_out = [variant for variant in dropped if variant != preset.incumbent]
    if left_out and chance.random() < SECOND_CHANCE:
        left_out.remove(chance.choice(left_out))
    return left_out[1:] if len(preset.variants) - len(left_out) < 2 else left_out
