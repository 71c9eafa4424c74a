"""Ratings of systems, from people's picks between their answers."""

from typing import Literal

from pydantic import Field

from calibrant.domain.record import Interval, Record, Text

Side = Literal["a", "b", "tie"]


class Matchup(Record):
    """Two systems' answers to one question, and how people voted."""

    system_a: Text = Field(min_length=1, max_length=200)
    system_b: Text = Field(min_length=1, max_length=200)
    votes: list[Side] = Field(min_length=1)
    group: Text | None = None
    """Shared by matchups that are not independent, such as those of one question."""
    is_ordered: bool = True
    """Whether A was shown first."""


class Standing(Record):
    system: str
    rating: float
    """1,000 is the mean of its pool, and 400 points more are odds of ten to one."""
    interval: Interval
    wins: int
    losses: int
    ties: int
    """These three count votes."""
    is_unbeaten: bool
    """Nobody ever preferred another to it, or called it a tie, so its rating may be far higher."""
    pool: int
    """From 1. No chain of comparisons links two pools, so their ratings do not compare."""


class PositionBias(Record):
    first_win_rate: float
    """How often the answer shown first would win between two equal systems; a tie is half."""
    interval: Interval
    p_value: float
    is_detected: bool


class Leaderboard(Record):
    ranking: list[Standing]
    """Best first, a pool at a time."""
    matchup_count: int
    group_count: int
    position_bias: PositionBias | None
    """None where the order of the answers is unknown, or never varied enough to tell."""
    notes: list[str]
