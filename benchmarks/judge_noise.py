"""What a known judge noise (`--replicate-sd`) does to a paired interval, by simulation.

Each test has a true score for each system, and each score is read with independent noise.
`twice` is the interval that adding the known variance to the observed one would give.

    python -m benchmarks.judge_noise
"""

import random
from math import hypot, sqrt
from statistics import fmean

from calibrant.stats.paired import Gaps

TRIALS = 2000
TRUE_GAP = 0.05


def simulate(count: int, spread: float, sd: float, rng: random.Random) -> list[float]:
    """Coverage without and with the noise, then widths with it and counted twice, as ratios."""

    def noise() -> float:
        return rng.uniform(-1, 1) * sd * sqrt(3)  # Bounded, so that scores stay within 0 to 1.

    trials = []
    for _ in range(TRIALS):
        gaps = [TRUE_GAP + rng.choice((-spread, spread)) + noise() - noise() for _ in range(count)]
        plain, aware = (Gaps(gaps, [None] * count, known).interval() for known in (0, 2 * sd**2))
        width = plain[1] - plain[0]
        twice = hypot(width, 2 * 1.96 * sqrt(2 * sd**2 / count))
        covered = [low <= TRUE_GAP <= high for low, high in (plain, aware)]
        trials.append([*covered, (aware[1] - aware[0]) / width, twice / width])
    return [fmean(column) for column in zip(*trials, strict=True)]


def main() -> None:
    rng = random.Random(1)
    print("tests  spread    sd  covers without  covers with  width with  width twice")
    for count in (10, 50, 300):
        for spread, sd in ((0, 0.1), (0, 0.25), (0.3, 0.15)):
            plain, aware, width, twice = simulate(count, spread, sd, rng)
            print(
                f"{count:5}  {spread:6}  {sd:4}  {plain:14.1%}  {aware:11.1%}  "
                f"{width:10.2f}  {twice:11.2f}"
            )


if __name__ == "__main__":
    main()
