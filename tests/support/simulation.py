"""Suites whose true score is known, for measuring how often an interval covers it."""

import json
from statistics import fmean

import numpy as np
from scipy.stats import binom

from calibrant.stats import corrected_mean, mean_interval, paired_difference

LAYOUTS = {
    "no groups": lambda n: [1] * n,
    "groups of 2": lambda n: [2] * (n // 2),
    "groups of 5": lambda n: [5] * (n // 5),
    "5 groups": lambda n: [n // 5] * 5,
    "2 groups": lambda n: [n // 2] * 2,
    "half in one group": lambda n: [n // 2] + [1] * (n // 2),
    "sizes 1, 2, 3, ...": lambda n: [*range(1, int((2 * n) ** 0.5) + 1)],
    "a few large, many single": lambda n: [n // 5] * 3 + [1] * (2 * n // 5),
}
"""The sizes of the groups in a suite of about n tests."""


def group_labels(layout, n):
    sizes = LAYOUTS[layout](n)
    return np.repeat(np.arange(len(sizes)), sizes)


def chances(rng, groups, rate, correlation):
    """Each test's chance of passing; outcomes within a group have the given correlation."""
    count = groups[-1] + 1
    if correlation == 0:
        return np.full(len(groups), rate)
    if correlation == 1:
        return (rng.random(count) < rate).astype(float)[groups]
    strength = 1 / correlation - 1
    return rng.beta(rate * strength, (1 - rate) * strength, count)[groups]


def passes(rng, groups, rate, correlation):
    return (rng.random(len(groups)) < chances(rng, groups, rate, correlation)).astype(float)


def graded(rng, n, rate, concentration):
    """Continuous scores: near 0 and 1 at a low concentration, near the rate at a high one."""
    return rng.beta(rate * concentration, (1 - rate) * concentration, n)


def covers(estimate, truth):
    return estimate.low - 1e-12 <= truth <= estimate.high + 1e-12


def is_verdict(estimate):
    return estimate.low > 0 or estimate.high < 0


def exact_mean_coverage(n, rates, top=1):
    """For independent scores that are either 0 or `top`, by enumeration."""
    intervals = [mean_interval([top] * k + [0] * (n - k)) for k in range(n + 1)]
    return [
        binom.pmf(range(n + 1), n, rate) @ [covers(interval, rate * top) for interval in intervals]
        for rate in rates
    ]


class PairedOutcomes:
    """Every split of n paired tests into wins, losses and ties, with its interval."""

    def __init__(self, n):
        splits = [(wins, losses) for wins in range(n + 1) for losses in range(n + 1 - wins)]
        estimates = [
            paired_difference([1] * wins + [0] * (n - wins), [0] * (n - losses) + [1] * losses)
            for wins, losses in splits
        ]
        self._n = n
        self._wins, self._losses = np.array(splits).T
        self._low, self._high = np.array([(each.low, each.high) for each in estimates]).T

    def coverage(self, win_rate, loss_rate):
        truth = win_rate - loss_rate
        chance = binom.pmf(self._wins, self._n, win_rate) * binom.pmf(
            self._losses, self._n - self._wins, min(loss_rate / (1 - win_rate), 1)
        )
        return chance @ ((self._low <= truth) & (truth <= self._high))


def rated_rows(folder, judge, criterion=None):
    """People's and one judge's scores, from 0 to 1, and the groups, of nq301 or summeval."""
    lines = (folder / "data.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if judge in row["judges"]]
    rows = [row for row in rows if criterion in (None, row.get("criterion"))]
    scores = np.array([row["judges"][judge] for row in rows], dtype=float)
    groups = np.array([row["group"] for row in rows])
    if isinstance(rows[0]["human"], dict):
        human = np.array([fmean(row["human"].values()) for row in rows])
        return (human - 1) / 4, (scores - 1) / 4, groups
    return np.array([row["human"] for row in rows], dtype=float), scores, groups


def correction_on_splits(rng, human, judge, splits, ratings=100):
    """Coverage of the all-human mean, and how many plain ratings one corrected rating is worth."""
    truth, hits, squared_error = human.mean(), 0, 0.0
    for _ in range(splits):
        rated, unrated = np.split(rng.permutation(len(human)), [ratings])
        estimate = corrected_mean(human[rated], judge[rated].tolist(), judge[unrated].tolist())
        hits += covers(estimate, truth)
        squared_error += (estimate.estimate - truth) ** 2 / splits
    plain_squared_error = human.var(ddof=1) * (1 / ratings - 1 / len(human))
    return hits / splits, plain_squared_error / squared_error
