"""Break each long operation, and see that nothing is lost: python -m benchmarks.faults.

Every command is a real process, and every model is on loopback. It exits with 1 if it finds
anything. `fill` needs `unshare`, to make a small disk that only the campaign sees. `restart`
needs `--postgresql`, which makes a private server.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from benchmarks.faults.operations import OPERATIONS
from benchmarks.faults.process import SIGNALS
from benchmarks.faults.provider import Provider
from benchmarks.faults.stage import PostgresStage, Stage
from benchmarks.faults.trials import Trials
from tests.support.postgres import Postgres

KINDS = (*SIGNALS, "nonsense")
SMALL_DISK = "FAULTS_SMALL_DISK"
HANG_SECONDS = 3


def campaign(folder, options):
    # A shell's background job starts with Ctrl-C ignored, and so would every command.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    trial_count = finding_count = 0
    with Provider() as provider, Postgres() if options.postgresql else nullcontext() as postgres:
        place = folder / "project", provider
        stage = PostgresStage(*place, postgres) if postgres else Stage(*place)
        for name in options.operations:
            timeout = HANG_SECONDS if "nonsense" in options.kinds else 60
            try:
                trials = Trials(stage, OPERATIONS[name], timeout)
            except AssertionError as error:
                print(f"{name} fails undisturbed: {str(error)[-600:]}", flush=True)
                finding_count += 1
                continue
            for kind in options.kinds:
                if kind == "nonsense" and not trials.bill_usd:
                    continue
                for number in range(options.seed, options.seed + options.trials):
                    seed = f"{name} {kind} {number}"
                    found = trials.one(kind, seed)
                    trial_count, finding_count = trial_count + 1, finding_count + len(found)
                    for line in found:
                        print(f"{seed}: {line}", flush=True)
            print(f"{name}: done", file=sys.stderr, flush=True)
    print(f"{trial_count} trials, {finding_count} findings")
    return 1 if finding_count else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", nargs="+", choices=OPERATIONS, default=list(OPERATIONS))
    parser.add_argument("--kinds", nargs="+", choices=[*KINDS, "fill", "forbid", "restart"])
    parser.add_argument("--postgresql", action="store_true", help="as the store")
    parser.add_argument("--trials", type=int, default=1, help="of each kind, for each operation")
    parser.add_argument("--seed", type=int, default=0, help="the number of the first trial")
    options = parser.parse_args()
    options.kinds = options.kinds or [*KINDS, "restart" if options.postgresql else "fill"]
    if set(options.kinds) & ({"fill", "forbid"} if options.postgresql else {"restart"}):
        parser.error("`restart` is for PostgreSQL, and `fill` and `forbid` for SQLite")
    if disk := os.environ.get(SMALL_DISK):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk], check=True)
        return campaign(Path(disk), options)
    with tempfile.TemporaryDirectory() as folder:
        if "fill" not in options.kinds:
            return campaign(Path(folder), options)
        inside = ["unshare", "-rm", sys.executable, "-m", __package__, *sys.argv[1:]]
        return subprocess.run(inside, env=os.environ | {SMALL_DISK: folder}).returncode


if __name__ == "__main__":
    sys.exit(main())
