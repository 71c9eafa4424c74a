"""Calibrant beside the bare loop, in one run: python -m benchmarks.speed [PART ...]."""

import argparse
import json
import statistics
import subprocess
import time

from benchmarks.bench import CALIBRANT, CONCURRENCY, RUN, bench, median_seconds


def throughput(rounds):
    with bench(10_000) as it:
        bare, ours, guarded = median_seconds(
            rounds, it.bare_loop, it.calibrant, lambda: it.calibrant(["--max-cost", "1000"])
        )
    print(f"10,000 tests, no latency: {ours:.2f} s, bare loop {bare:.2f} s: {ours / bare:.2f}x")
    print(f"  with the cache on and a cap: {guarded:.2f} s: {guarded / bare:.2f}x")


def latency(rounds):
    with bench(1_000, latency=0.2) as it:
        bare, ours = median_seconds(rounds, it.bare_loop, it.calibrant)
    print(f"1,000 tests, 200 ms a call: {ours:.2f} s, bare loop {bare:.2f} s: {ours / bare:.2f}x")


def scale(rounds):
    with bench(10_000) as small, bench(100_000) as large:
        before = [small.calibrant().seconds for _ in range(rounds)]
        big = large.calibrant()
        base = statistics.median(before + [small.calibrant().seconds for _ in range(rounds)])
    print(
        f"100,000 tests: {big.seconds:.1f} s, {big.seconds / base:.1f}x the {base:.2f} s of "
        f"10,000; peak memory {big.megabytes:.0f} MB"
    )


def start_up(rounds):
    with bench(1) as it:
        help_time, one_test, bare = median_seconds(
            3 * rounds,
            lambda: it.measure([*CALIBRANT, "--help"]),
            lambda: it.measure(RUN),
            it.bare_loop,
        )
    print(f"--help: {help_time:.2f} s; a one-test run: {one_test:.2f} s (bare loop {bare:.2f} s)")


def crash(rounds):
    for _ in range(rounds):
        with bench(2_000, latency=0.02) as it:
            with it.start([*RUN, "--no-cache"], subprocess.DEVNULL) as process:
                while it.calls() < it.test_count and process.poll() is None:
                    time.sleep(0.005)
                process.kill()
            resumed = it.measure([*RUN, "--no-cache", "--resume", "--json"], new_store=False)
            [run] = json.loads(resumed.output)["runs"]
            print(
                f"kill -9 halfway, then --resume: {it.test_count - run['scoredCount']} results "
                f"lost, {it.calls() - 2 * it.test_count} calls paid twice "
                f"(concurrency {CONCURRENCY})"
            )


PARTS = {part.__name__: part for part in (throughput, latency, scale, start_up, crash)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)}; choose from {', '.join(PARTS)}")
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.rounds)
