"""The work that speed is measured on: a folder of tests, and a stand-in server for their models.

Each test is one target call and one judge call at concurrency 64, with the cache off and results
stored. Times are of whole processes, start-up included, each on a new store.
"""

import json
import os
import signal
import statistics
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple
from urllib.request import urlopen

from benchmarks.scratch import scratch_environment

HERE = Path(__file__).parent
CONCURRENCY = 64
CALIBRANT = [sys.executable, "-m", "calibrant"]
RUN = [*CALIBRANT, "run", "suite.json", "--concurrency", str(CONCURRENCY)]


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes
    was_stopped: bool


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

    def start(self, command, output, *, errors=subprocess.DEVNULL, new_store=True, variables=None):
        self._stores += new_store
        environment = scratch_environment(f"store-{self._stores}") | (variables or {})
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
        )

    def measure(self, command, *, patience=None, **options):
        """Time a command, which must succeed unless it is stopped after `patience` seconds."""
        with TemporaryFile() as output, TemporaryFile() as errors:
            started = time.perf_counter()
            process = self.start(command, output, errors=errors, **options)
            alarm = threading.Timer(patience, os.kill, [process.pid, signal.SIGKILL])
            alarm.daemon = True
            alarm.start()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            was_stopped = patience is not None and seconds >= patience
            alarm.cancel()
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            if process.returncode and not was_stopped:
                errors.seek(0)
                said = (output.read()[-2000:] + errors.read()[-2000:]).decode(errors="replace")
                raise SystemExit(f"{said}\n{' '.join(command)} exited with {process.returncode}")
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
            return Measurement(seconds, peak, output.read(), was_stopped)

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
