"""Which settings to try next. The same seed and scores give the same order, so a search resumes."""

import random
from collections.abc import Callable

from calibrant.domain.record import digest
from calibrant.features.autorag.records import Settings
from calibrant.features.autorag.space import Point, Space, is_ordered

Objective = Callable[[Settings], float]

_RANDOM_TRIALS = 6
_ASKS = 5
"""In a small space the sampler repeats itself. After so many asks, a near neighbour is taken."""


def grid(space: Space, trials: int, seed: int) -> list[Point]:
    """The finest grid that has no more than `trials` settings."""
    sizes = {name: len(values) for name, values in space.dimensions.items()}
    while len(points := space.points(seed, sizes)) > trials:
        ordered = [name for name, values in space.dimensions.items() if is_ordered(values)]
        longest = max(ordered, key=sizes.__getitem__, default=None)
        if longest is None or sizes[longest] <= 3:  # Fewer would leave only the extremes.
            return random.Random(seed).sample(points, trials)
        sizes[longest] -= max(sizes[longest] // 8, 1)
    return points


def search_grid(space: Space, trials: int, seed: int, objective: Objective) -> None:
    for settings in map(space.settings_at, grid(space, trials, seed)):
        if settings:
            objective(settings)


def search_bayesian(space: Space, trials: int, seed: int, objective: Objective) -> None:
    """By Optuna's tree-structured Parzen estimator."""
    import optuna
    from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    distributions: dict[str, BaseDistribution] = {
        name: IntDistribution(0, len(values) - 1)
        if is_ordered(values)
        else CategoricalDistribution(range(len(values)))
        for name, values in space.dimensions.items()
    }
    points = space.points(seed)
    random.Random(seed).shuffle(points)
    untried = {digest(space.settings_at(point)): point for point in points}
    tried = {digest(None), digest(space.own_settings)}
    openings = space.openings()

    def is_new(point: Point) -> bool:
        return digest(space.settings_at(point)) not in tried

    def next_point() -> Point:
        while openings:
            if is_new(point := openings.pop(0)):
                return point
        for _ in range(_ASKS):
            asked = study.ask(distributions)
            study.tell(asked, state=optuna.trial.TrialState.FAIL)  # The sampler ignores these.
            if is_new(asked.params):
                return asked.params
        return min(untried.values(), key=lambda point: _distance(space, point, asked.params))

    for _ in range(min(trials, len(untried))):
        point = next_point()
        settings = space.settings_at(point) or {}
        tried.add(digest(settings))
        untried.pop(digest(settings), None)
        study.add_trial(
            optuna.create_trial(
                params=point, distributions=distributions, value=objective(settings)
            )
        )


def _distance(space: Space, a: Point, b: Point) -> float:
    return sum(abs(a[name] - b[name]) / len(values) for name, values in space.dimensions.items())
