"""What AutoRAG gains on held-out questions, and how long it takes beside one plain run.

    python -m benchmarks.autorag DATA [--sets covidqa xquad-en] [--seeds 5] [--method grid]

DATA holds covidqa/ and xquad-*/, each with docs/ and questions.jsonl. Each search starts from k = 1
and chunks as large as the limit. Every command is a process of its own with an empty store, and
time is CPU time.
"""

import argparse
import json
import resource
import subprocess
import sys
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.public_data import (
    read_tests,
    write_suite,
)
from benchmarks.scratch import scratch_environment

LIMITS = {"covidqa": 4000, "xquad-en": 1000, "xquad-de": 1000, "xquad-zh": 400}
"""Characters of context: about a sixth to a third of one of the set's documents."""


def timed(*arguments: object) -> tuple[Any, float]:
    def seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with TemporaryDirectory() as home:
        before = seconds()
        printed = subprocess.run(
            [sys.executable, "-m", "calibrant", *map(str, arguments), "--json"],
            env=scratch_environment(home),
            capture_output=True,
            check=True,
        ).stdout
        return json.loads(printed), seconds() - before


def measure(data: Path, name: str, seeds: int, method: str) -> None:
    limit, documents = LIMITS[name], str((data / name / "docs").resolve())
    with TemporaryDirectory() as folder:
        tests = read_tests(data / name)
        suite = write_suite(
            Path(folder), tests, "context-hit", documents=documents, k=1, chunk_size=limit
        )
        plain = median(timed("run", suite)[1] for _ in range(3))
        print(f"{name}, within {limit:,} characters; one plain run takes {plain:.1f} s")
        gains = []
        for seed in range(seeds):
            search, seconds = timed("autorag", suite, "--seed", seed, "--method", method)
            held_out, best = search["heldOut"], search["best"]
            gains.append(held_out["gain"])
            print(
                f"  seed {seed}: {held_out['baseline']:.3f} to {held_out['tuned']:.3f} "
                f"({held_out['verdict']}), k {best['k']}, chunks of {best['chunk_size']} "
                f"overlapping {best['chunk_overlap']}, {seconds / plain:.1f} plain runs",
                flush=True,
            )
        print(f"  mean gain {fmean(gains):+.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="AutoRAG's held-out gain, and its time.")
    parser.add_argument("data", type=Path, help="the folder that holds covidqa/ and xquad-*/")
    parser.add_argument("--sets", nargs="+", choices=LIMITS, default=list(LIMITS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--method", default="bayesian")
    options = parser.parse_args()
    for name in options.sets:
        measure(options.data, name, options.seeds, options.method)


if __name__ == "__main__":
    main()
