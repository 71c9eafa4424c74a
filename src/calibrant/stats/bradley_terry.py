"""Strengths from paired comparisons (Bradley and Terry, 1952), in log-odds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibrant.stats.clusters import ALPHA
from calibrant.stats.distributions import t_critical, t_p_value

PRIOR_SD = 3.0
"""Of a normal prior on each strength. It weighs as much as half a comparison, keeps an unbeaten
player's strength finite, and centres each connected set of players on 0."""

_MOST_STEPS = 200
_CLUSTERS_AT_ONCE = 4096

Floats = NDArray[np.float64]
Indexes = NDArray[np.int64]


@dataclass(frozen=True)
class Games:
    """Columns, with an entry for each comparison. Players and clusters are numbered from 0."""

    first: Indexes
    second: Indexes
    share: Floats
    """Of the win that went to the first: 1, 0, a half for a tie, or the mean of several votes."""
    cluster: Indexes

    @property
    def player_count(self) -> int:
        return int(max(self.first.max(), self.second.max())) + 1


class Strength(NamedTuple):
    estimate: float
    low: float
    high: float
    p_value: float
    """Of its being 0."""


def connected_sets(games: Games) -> list[list[int]]:
    """The players that a chain of comparisons links, the largest set first."""
    labels = np.arange(games.player_count)
    for a, b in set(zip(games.first.tolist(), games.second.tolist(), strict=True)):
        labels[labels == labels[a]] = labels[b]
    sets = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
    return sorted(sets, key=lambda players: (-len(players), players))


def strengths(games: Games) -> list[Strength]:
    """Each against the mean of its connected set."""
    fit = _Fit(games, with_order=False)
    centring = np.eye(games.player_count + 1)[:-1]
    for players in connected_sets(games):
        centring[np.ix_(players, players)] -= 1 / len(players)
    return fit.estimates(centring)


def first_place_advantage(games: Games) -> Strength | None:
    """What being shown first adds to a strength.

    None where that cannot be told from strength, as when two players always came in one order.
    """
    fit = _Fit(games, with_order=True)
    design = fit.information(np.ones(len(games.share)))
    if np.linalg.matrix_rank(design) == np.linalg.matrix_rank(design[:-1, :-1]):
        return None
    return fit.estimates(np.eye(len(design))[-1:])[0]


class _Fit:
    """Its parameters are the strengths, and last the advantage of the first place."""

    def __init__(self, games: Games, *, with_order: bool) -> None:
        self._games = games
        self._size = games.player_count + 1
        last = np.full_like(games.first, self._size - 1)
        self._terms = [(games.first, 1), (games.second, -1), *([(last, 1)] if with_order else [])]
        self._values = np.zeros(self._size)
        for _ in range(_MOST_STEPS):
            chances = 1 / (1 + np.exp(-sum(sign * self._values[at] for at, sign in self._terms)))
            self._surprises = games.share - chances
            slope = sum(
                sign * np.bincount(at, self._surprises, self._size) for at, sign in self._terms
            )
            curvature = self.information(chances * (1 - chances))
            self._covariance = np.linalg.inv(curvature + np.eye(self._size) / PRIOR_SD**2)
            step = self._covariance @ (slope - self._values / PRIOR_SD**2)
            if (length := np.abs(step).max()) < 1e-9:
                break
            self._values += step / max(length, 1)  # A whole Newton step can overshoot from afar.

    def information(self, weights: Floats) -> Floats:
        size, cells = self._size, np.zeros(self._size**2)
        for row, row_sign in self._terms:
            for column, sign in self._terms:
                cells += row_sign * sign * np.bincount(row * size + column, weights, size**2)
        return cells.reshape(size, size)

    def estimates(self, contrasts: Floats) -> list[Strength]:
        """With the larger of the model's variance and the cluster-robust one."""
        freedom = max(int(self._games.cluster.max()), 1)
        influence = contrasts @ self._covariance
        robust = ((influence @ self._scatter()) * influence).sum(axis=1) * (1 + 1 / freedom)
        errors = np.sqrt(np.maximum((influence * contrasts).sum(axis=1), robust))
        reach = t_critical(ALPHA, freedom)
        return [
            Strength(
                value,
                value - reach * error,
                value + reach * error,
                t_p_value(abs(value) / error, freedom),
            )
            for value, error in zip(
                (contrasts @ self._values).tolist(), errors.tolist(), strict=True
            )
        ]

    def _scatter(self) -> Floats:
        """The sum of the outer products of the clusters' slopes."""
        cluster, scatter = self._games.cluster, np.zeros((self._size, self._size))
        order = np.argsort(cluster, kind="stable")
        starts = np.arange(_CLUSTERS_AT_ONCE, cluster.max() + 1, _CLUSTERS_AT_ONCE)
        for block in np.split(order, np.searchsorted(cluster[order], starts)):
            rows = cluster[block] % _CLUSTERS_AT_ONCE
            slopes = np.zeros((rows.max() + 1, self._size))
            for at, sign in self._terms:
                np.add.at(slopes, (rows, at[block]), sign * self._surprises[block])
            scatter += slopes.T @ slopes
        return scatter
