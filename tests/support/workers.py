"""Queued runs, and workers to do them."""

import subprocess
import sys
import time
from collections import Counter

from calibrant.domain.run import UNDER_WAY
from calibrant.store.presence import Presence
from calibrant.store.workspaces import ensure_workspace
from tests.support.model_server import Reply
from tests.support.project import number_in, wait_until, well_behaved

CALL_MICRO_USD = 20
"""10 tokens in at $1 a million, and 5 out at $2."""


def slowly(seconds):
    return lambda request: Reply(well_behaved(request), delay=seconds)


class Runs:
    """Reads the default workspace's runs, and starts worker processes on its store."""

    def __init__(self, project, database):
        self.project = project
        self.database = database
        self.workspace = ensure_workspace(database, "default")

    def queue(self, *arguments):
        return self.project.run("--background", *arguments)["id"]

    def get(self, run_id):
        return self.workspace.runs.get(run_id)

    def wait_for_end(self, run_id):
        deadline = time.monotonic() + 120
        while (run := self.get(run_id).run).status in UNDER_WAY:
            assert time.monotonic() < deadline, f"gave up waiting for {run}"
            time.sleep(0.1)
        return run

    def wait_for_calls(self, count):
        wait_until(lambda: len(self.project.server.requests) >= count)

    def paid_twice(self):
        asked = Counter((each.model, number_in(each)) for each in self.project.server.requests)
        return asked.total() - len(asked)

    def start_workers(self, count, concurrency):
        """Returns when they are all there."""
        onlooker = Presence(self.database, "onlooker")
        before = set(onlooker.peers())
        command = [sys.executable, "-m", "calibrant", "worker", f"--concurrency={concurrency}"]
        workers = []
        for _ in range(count):
            workers.append(self.project.enter_context(subprocess.Popen(command)))
            self.project.callback(workers[-1].kill)
        wait_until(lambda: time.sleep(0.1) or len(set(onlooker.peers()) - before) == count)
        return workers


def assert_balances(escrow):
    assert escrow.released_micro_usd >= 0
    assert escrow.frozen_micro_usd == escrow.spent_micro_usd + escrow.released_micro_usd
