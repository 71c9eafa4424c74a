"""Which of a preset's variants are asked one question."""

from typing import NamedTuple

from calibrant.domain.arena import Preset
from calibrant.domain.case import Question
from calibrant.features.workspaces.caller import Caller


class Lineup(NamedTuple):
    variants: list[str]
    left_out: list[str]
    saved_usd: float | None
    """What asking those left out would have been expected to cost."""


def choose_variants(caller: Caller, preset: Preset, question: Question) -> Lineup:
    return Lineup(list(preset.variants), left_out=[], saved_usd=None)
