"""Bradley-Terry ratings from picks, with what to know before trusting them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import log, tanh
from typing import get_args

import numpy as np

from calibrant.domain.arena import Vote
from calibrant.domain.leaderboard import Leaderboard, Matchup, PositionBias, Side, Standing
from calibrant.errors import InputError
from calibrant.features.reports.formats.wording import some_of
from calibrant.stats.bradley_terry import (
    Games,
    connected_sets,
    first_place_advantage,
    strengths,
)
from calibrant.stats.clusters import ALPHA

MEAN_RATING = 1000
POINTS_PER_LOG_ODDS = 400 / log(10)
MOST_SYSTEMS = 500
_FEW_GROUPS = 30


def matchups_of(votes: Iterable[Vote]) -> Iterator[Matchup]:
    """A winner beats each of the others, and says nothing of how those compare."""
    for vote in votes:
        for a, b in combinations(vote.shown, 2):
            if vote.winner in (a, b, None):
                side: Side = "a" if vote.winner == a else "b" if vote.winner == b else "tie"
                yield Matchup.model_construct(
                    system_a=a, system_b=b, votes=[side], group=vote.question_digest
                )


def rank(matchups: Iterable[Matchup]) -> Leaderboard:
    book = _Book(matchups)
    if not book.rows:
        return Leaderboard(ranking=[], matchup_count=0, group_count=0, position_bias=None, notes=[])
    games, names = book.games(), list(book.systems)
    fitted = strengths(games)
    ranking = [
        Standing(
            system=names[player],
            rating=_points(fitted[player].estimate),
            interval=(_points(fitted[player].low), _points(fitted[player].high)),
            wins=book.wins[player],
            losses=book.losses[player],
            ties=book.ties[player],
            is_unbeaten=not (book.losses[player] or book.ties[player]),
            pool=pool,
        )
        for pool, players in enumerate(connected_sets(games), 1)
        for player in sorted(players, key=lambda at: (-_points(fitted[at].estimate), names[at]))
    ]
    bias = _position_bias(games) if book.is_ordered else None
    return Leaderboard(
        ranking=ranking,
        matchup_count=len(book.rows),
        group_count=len(book.groups),
        position_bias=bias,
        notes=list(_notes(ranking, bias, len(book.groups))),
    )


class _Book:
    """Matchups as numbers. Each counts once, as the mean of its votes."""

    def __init__(self, matchups: Iterable[Matchup]) -> None:
        self.systems: dict[str, int] = {}
        self.groups: dict[str | int, int] = {}
        self.rows: list[tuple[int, int, float, int]] = []
        self.wins, self.losses, self.ties = Counter[int](), Counter[int](), Counter[int]()
        self.is_ordered = True
        for matchup in matchups:
            self._add(matchup)

    def games(self) -> Games:
        return Games(*map(np.array, zip(*self.rows, strict=True)))

    def _add(self, matchup: Matchup) -> None:
        if matchup.system_a == matchup.system_b:
            raise InputError(
                f"{matchup.system_a!r} is compared with itself. Leave that out.", field="matchups"
            )
        a, b = (
            self.systems.setdefault(name, len(self.systems))
            for name in (matchup.system_a, matchup.system_b)
        )
        if len(self.systems) > MOST_SYSTEMS:
            raise InputError(
                f"There are more than {MOST_SYSTEMS} systems, the most that can be ranked. "
                "Check that the columns name systems, and do not hold their answers.",
                field="matchups",
            )
        for_a, for_b, tied = map(matchup.votes.count, get_args(Side))
        for player, won, lost in ((a, for_a, for_b), (b, for_b, for_a)):
            self.wins[player] += won
            self.losses[player] += lost
            self.ties[player] += tied
        label = len(self.rows) if matchup.group is None else matchup.group
        group = self.groups.setdefault(label, len(self.groups))
        self.rows.append((a, b, (for_a + tied / 2) / len(matchup.votes), group))
        self.is_ordered &= matchup.is_ordered


def _points(log_odds: float) -> float:
    return round(MEAN_RATING + POINTS_PER_LOG_ODDS * log_odds, 2)


def _position_bias(games: Games) -> PositionBias | None:
    if (advantage := first_place_advantage(games)) is None:
        return None
    rate, low, high = ((1 + tanh(log_odds / 2)) / 2 for log_odds in advantage[:3])
    return PositionBias(
        first_win_rate=rate,
        interval=(low, high),
        p_value=advantage.p_value,
        is_detected=advantage.p_value < ALPHA,
    )


def _notes(
    ranking: Sequence[Standing], bias: PositionBias | None, group_count: int
) -> Iterator[str]:
    if (pool_count := ranking[-1].pool) > 1:
        pools = (
            some_of([each.system for each in ranking if each.pool == pool])
            for pool in range(1, pool_count + 1)
        )
        yield (
            f"These were never connected by a comparison, so their ratings say nothing of which "
            f"is better: {'; '.join(pools)}."
        )
    if unbeaten := [each.system for each in ranking if each.is_unbeaten]:
        yield f"Unbeaten, so the picks set no upper limit on the rating: {some_of(unbeaten)}."
    if winless := [each.system for each in ranking if not (each.wins or each.ties)]:
        yield f"Never picked, so the picks set no lower limit on the rating: {some_of(winless)}."
    if bias is None:
        yield "Position bias cannot be checked: the order is unknown, or never varied."
    elif bias.is_detected:
        yield (
            f"Position matters: between equal systems, the answer shown first would win "
            f"{bias.first_win_rate:.0%} of the time. Unless the order was shuffled, "
            "the ratings carry that bias."
        )
    if group_count < _FEW_GROUPS:
        questions = "one question" if group_count == 1 else f"{group_count} independent questions"
        yield f"This rests on {questions}. That is few: treat it as a first look."
