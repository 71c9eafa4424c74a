"""Rating stored runs: whether the server's random sample holds, and how quick a card is.

    python -m benchmarks.ratings --data FOLDER [--trials N]

Exits with 1 if a figure misses its target. FOLDER holds the sets nq301 and summeval.
"""

import argparse
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from time import process_time

from benchmarks.scratch import scratch_caller
from calibrant.domain.calibration import Item
from calibrant.features.calibration.sampling import drawn_lots, next_priority
from calibrant.operations.runs import get_run
from tests.support import rating_simulation as sim
from tests.support.ratings import grade, rate_next

RATINGS = 100
SMALL, LARGE = 200, 10_000
COVERAGE_TARGET, SLOWDOWN_TARGET = 0.94, 3.0


def as_the_server_samples(rng, items) -> list[Item]:
    """Rounds of next-priority. The sample is then told from the ratings alone, as on a server."""
    truth = {f"{rng.getrandbits(64):016x}": item for item in items}
    seen = {
        lot: Item(lot, lot=lot, group=item.group, judges=item.judges) for lot, item in truth.items()
    }
    rated = set()
    while len(rated) < RATINGS:
        for offer in next_priority(list(seen.values()), "ada", count=min(20, RATINGS - len(rated))):
            lot = offer.item_id
            seen[lot] = replace(seen[lot], ratings={"ada": truth[lot].human})
            rated.add(lot)
    drawn = drawn_lots(seen, rated, rated)
    return [replace(item, drawn=True) if lot in drawn else item for lot, item in seen.items()]


def coverage(folder, trials) -> Iterator[bool]:
    yield from coverage_on("nq301", sim.public_items(folder / "nq301"), "gpt-4", trials)
    coherence = sim.public_items(folder / "summeval", "coherence")
    yield from coverage_on("summeval coherence", coherence, "gpt-4o", trials)


def coverage_on(name, items, best_judge, trials) -> Iterator[bool]:
    rng = random.Random(0)
    items = sim.with_useless_judges(rng, items)
    for judge in (best_judge, "random"):
        alone = [replace(item, judges=only(judge, item.judges)) for item in items]
        samples = (as_the_server_samples(rng, alone) for _ in range(trials))
        covered, errors = sim.correction_figures(alone, samples, [judge])[judge]
        print(f"{name}, judge {judge}: covers {covered:.1%}, mean error {fmean(errors):+.4f}")
        yield covered >= COVERAGE_TARGET


def only(judge, scores) -> dict[str, float]:
    return {name: score for name, score in scores.items() if name == judge}


def speed() -> Iterator[bool]:
    costs = {}
    with scratch_caller() as caller:
        for size in (SMALL, LARGE):
            run = grade(caller, size, name=f"of-{size}")
            first = timed(rate_next, caller, 20, run_id=run.id)
            costs[size] = timed(rate_next, caller, 80, run_id=run.id) / 80
            summaries = [timed(get_run, caller, run=run.id) for _ in range(2)]
            print(
                f"{size:,} results: the first 20 cards {first:.0f} ms, then {costs[size]:.1f} ms "
                f"each; its summary {summaries[0]:.0f} ms, then {summaries[1]:.0f} ms"
            )
    slowdown = costs[LARGE] / costs[SMALL]
    print(f"A card of the large run takes {slowdown:.2f} times the CPU of the small one's.")
    yield slowdown <= SLOWDOWN_TARGET


def timed(work, *arguments, **options) -> float:
    """In milliseconds of CPU."""
    started = process_time()
    work(*arguments, **options)
    return (process_time() - started) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--trials", type=int, default=300)
    options = parser.parse_args()
    return 0 if all([*speed(), *coverage(options.data, options.trials)]) else 1


if __name__ == "__main__":
    sys.exit(main())
