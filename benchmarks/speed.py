"""Calibrant beside the bare loop, in one run: python -m benchmarks.speed [PART ...].

Each test is one target call and one judge call at concurrency 64, with the cache off and results
stored. Times are of whole processes, start-up included, each on a new store.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple
from urllib.request import urlopen

HERE = Path(__file__).parent
CONCURRENCY = 64
CALIBRANT = [sys.executable, "-m", "calibrant"]
RUN = [*CALIBRANT, "run", "suite.json", "--concurrency", str(CONCURRENCY)]


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


class Bench:
    """A folder with a suite in it, and a server that answers for its models."""

    def __init__(self, folder, url, test_count):
        self.folder, self.url, self.test_count = folder, url, test_count
        self._stores = 0
        with (folder / "tests.jsonl").open("w") as tests:
            for number in range(test_count):
                question = f"How long do I have to return order {number}?"
                test = {"id": f"t{number}", "question": question, "references": ["30 days"]}
                tests.write(json.dumps(test) + "\n")
        price = {"input": 0.25, "output": 2}
        suite = {
            "tests": "tests.jsonl",
            "models": {
                name: {"model": name, "base_url": f"{url}/v1", "price": price}
                for name in ("target", "judge")
            },
            "judge": "judge",
            "systems": {"target": {"type": "chat", "model": "target"}},
            "scorers": [{"type": "llm-rubric", "rubric": "The answer is polite."}],
        }
        (folder / "suite.json").write_text(json.dumps(suite))

    def calls(self):
        with urlopen(f"{self.url}/calls") as reply:
            return int(reply.read())

    def start(self, command, output, *, new_store=True):
        self._stores += new_store
        environment = os.environ | {"CALIBRANT_HOME": f"store-{self._stores}"}
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, stdout=output, stderr=subprocess.DEVNULL
        )

    def measure(self, command, *, new_store=True):
        with TemporaryFile() as output:
            started = time.perf_counter()
            process = self.start(command, output, new_store=new_store)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
            output.seek(0)
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
            return Measurement(seconds, peak, output.read())

    def bare_loop(self):
        script = str(HERE / "bare_loop.py")
        return self.measure(
            [sys.executable, script, f"{self.url}/v1", "tests.jsonl", str(CONCURRENCY)]
        )

    def calibrant(self, flags=("--no-cache",)):
        before = self.calls()
        measurement = self.measure([*RUN, *flags, "--json"])
        [run] = json.loads(measurement.output)["runs"]
        if (run["scoredCount"], self.calls() - before) != (self.test_count, 2 * self.test_count):
            raise SystemExit("The run did not make and score every call exactly once.")
        return measurement


@contextmanager
def bench(test_count, latency=0.0):
    command = [sys.executable, str(HERE / "stand_in_server.py"), str(latency)]
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE) as server,
    ):
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}"
            yield Bench(Path(folder), url, test_count)
        finally:
            server.terminate()


def median_seconds(rounds, *contenders):
    """The contenders take turns, so that a drift in the machine's speed touches them alike."""
    times = [[contender().seconds for contender in contenders] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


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
