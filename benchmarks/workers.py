"""Four workers against one, on PostgreSQL: python -m benchmarks.workers.

Every call takes 200 ms, and each worker keeps 16 in flight. A run is timed from when it is queued
until it has ended, with its workers already started. Each side has 1,500 tests for each worker.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from calibrant.domain.run import UNDER_WAY
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.evaluating import run_suite_file
from calibrant.store.database import Database
from calibrant.store.presence import Presence
from calibrant.store.workspaces import ensure_workspace
from tests.support.postgres import Postgres

LATENCY_SECONDS = 0.2
CONCURRENCY = 16
TESTS_PER_WORKER = 1500
TARGET = 3.2


def write_suite(folder, port, test_count):
    model = {
        "model": "target",
        "base_url": f"http://127.0.0.1:{port}/v1",
        "price": {"input": 1, "output": 2},
    }
    suite = {
        "name": "returns",
        "tests": [
            {"question": f"Return {n}?", "references": ["30 days"]} for n in range(test_count)
        ],
        "models": {"target": model},
        "systems": {"bot": {"type": "chat", "model": "target"}},
        "scorers": ["answer-match"],
    }
    path = folder / "suite.json"
    path.write_text(json.dumps(suite), encoding="utf-8")
    return path


def start(stack, *arguments, **options):
    process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *arguments], **options))
    stack.callback(process.terminate)
    return process


def tests_per_second(cluster, port, worker_count):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(cluster.fresh_store())
        database = stack.enter_context(closing(Database(url)))
        environment = os.environ | {"CALIBRANT_DATABASE_URL": url}
        workers = []
        for _ in range(worker_count):
            command = ("calibrant", "worker", f"--concurrency={CONCURRENCY}")
            workers.append(start(stack, *command, cwd=folder, env=environment))
        while len(Presence(database, "onlooker").peers()) < worker_count:
            assert all(worker.poll() is None for worker in workers), "a worker has exited"
            time.sleep(0.2)
        time.sleep(4)  # They make DBOS's tables and find the queues.

        workspace, test_count = (
            ensure_workspace(database, "default"),
            TESTS_PER_WORKER * worker_count,
        )
        suite = write_suite(folder, port, test_count)
        [queued] = run_suite_file(
            Caller(workspace, folder=folder), path=suite, background=True
        ).runs
        started = time.monotonic()
        while (stored := workspace.runs.get(queued.id)).run.status in UNDER_WAY:
            assert time.monotonic() - started < 90, "the run is not ending"
            time.sleep(0.1)
        seconds = time.monotonic() - started
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.wait(30)
    assert (stored.run.status, stored.tally.scored) == ("completed", test_count), stored.run
    ideal = worker_count * CONCURRENCY / LATENCY_SECONDS
    rate = test_count / seconds
    print(f"{worker_count} worker(s): {rate:.0f} tests a second, of {ideal:.0f} possible")
    return rate


def main():
    with ExitStack() as stack:
        cluster = stack.enter_context(Postgres())
        command = ("benchmarks.stand_in_server", str(LATENCY_SECONDS))
        port = int(start(stack, *command, stdout=subprocess.PIPE).stdout.readline())
        one, four = (tests_per_second(cluster, port, count) for count in (1, 4))
    print(f"Four workers give {four / one:.2f} times the throughput of one (target: {TARGET}).")
    return four / one < TARGET


if __name__ == "__main__":
    sys.exit(main())
