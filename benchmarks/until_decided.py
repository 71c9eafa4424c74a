"""What `--until-decided` saves, and whether its verdicts hold, on real runs of known outcomes.

    python -m benchmarks.until_decided [--data FOLDER]

FOLDER holds `evouna/data.jsonl`: five systems' answers, each marked right or wrong by a person.
"""

import argparse
import random
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from statistics import fmean

from benchmarks.public_data import read_rows
from benchmarks.scratch import scratch_caller
from calibrant.features.reports.comparison import STOPPING_ROUTES
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.evaluating import grade_answers
from calibrant.stats.clusters import ALPHA
from calibrant.stats.paired import Gaps
from calibrant.stats.sequential import Bet

Marks = dict[str, int]
"""1 or 0, by question."""

SEEDS = 5
SIMULATIONS = 20


def duel(caller: Caller, a: Marks, b: Marks, seed: int | None) -> tuple[str, float]:
    """The verdict on B, and the share of results that were not needed. No seed: the full run."""
    rows = [
        {"id": question, "question": question, "reference": "1", "answer": str(mark), "by": name}
        for name, marks in (("a", a), ("b", b))
        for question, mark in marks.items()
    ]
    stopping = {} if seed is None else {"until_decided": True, "seed": seed}
    outcome = grade_answers(caller, rows=rows, by="by", scorers=["exact-match"], **stopping)
    [comparison] = outcome.comparisons
    return comparison.verdict, sum(run.pending_count for run in outcome.runs) / len(rows)


def simulated(rate: float, count: int, rng: random.Random) -> Marks:
    return {f"q{number}": int(rng.random() < rate) for number in range(count)}


def false_verdict_rate(trials: int, count: int, rng: random.Random) -> float:
    """Between equal systems, early or at the end. On the statistics alone, for speed."""
    level, false_count = ALPHA / STOPPING_ROUTES, 0
    for _ in range(trials):
        gaps = [rng.getrandbits(1) - rng.getrandbits(1) for _ in range(count)]
        early = 2 * min(Bet(gaps).p_value, Bet([-gap for gap in gaps]).p_value)
        false_count += min(early, Gaps(gaps, [None] * count).p_value) < level
    return false_count / trials


def read_marks(folder: Path) -> dict[str, Marks]:
    systems: dict[str, Marks] = defaultdict(dict)
    for row in read_rows(folder):
        systems[row["system"]][row["group"]] = row["human"]
    return systems


def replay(caller: Caller, systems: dict[str, Marks]) -> None:
    print(f"pair                  gap  full run      same  open  differs  saved ({SEEDS} seeds)")
    for (first, a), (second, b) in combinations(systems.items(), 2):
        full, _ = duel(caller, a, b, None)
        verdicts, saved = zip(*(duel(caller, a, b, seed) for seed in range(SEEDS)), strict=True)
        kinds = Counter(
            "same" if each == full else "open" if each == "inconclusive" else "differs"
            for each in verdicts
        )
        print(
            f"{second + ' - ' + first:18} {fmean(b.values()) - fmean(a.values()):+.3f}  {full:12} "
            f"{kinds['same']:5} {kinds['open']:5} {kinds['differs']:8} {fmean(saved):6.0%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    data, rng = parser.parse_args().data, random.Random(1)
    with scratch_caller() as caller:
        if data:
            replay(caller, read_marks(data / "evouna"))
        for low, high in ((0.7, 0.8), (0.45, 0.55)):
            runs = [
                duel(caller, simulated(low, 2000, rng), simulated(high, 2000, rng), seed)
                for seed in range(SIMULATIONS)
            ]
            verdicts, saved = zip(*runs, strict=True)
            print(
                f"2,000 tests, {low} against {high}: saves {fmean(saved):.0%} on average, and "
                f"60% or more in {sum(each >= 0.6 for each in saved)} of {SIMULATIONS}; "
                f"{verdicts.count('better')} verdicts of better"
            )
    print(f"Equal systems, 2,000 tests: {false_verdict_rate(1000, 2000, rng):.1%} false verdicts")


if __name__ == "__main__":
    main()
