"""A page of results from a store of 1,000,000 against one of 10,000: python -m benchmarks.pages.

The small store holds one run of 10,000 results and the large one a run of 1,000,000. Pages of 100
are read through `list_results` at the start, the middle and the end, the two stores taking turns.
"""

import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from sqlalchemy import text

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.result import Result
from calibrant.domain.run import Plan, Run
from calibrant.domain.score import Score
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.runs import list_results
from calibrant.store.database import Database
from calibrant.store.runs import NewRun
from calibrant.store.schema import ensure_current
from calibrant.store.spool import Spool
from calibrant.store.tables import results, tests
from calibrant.store.workspaces import ensure_workspace
from tests.support.postgres import Postgres

SMALL, LARGE = 10_000, 1_000_000
SEED_COUNT = 1000
PAGE_SIZE = 100
READINGS = 40
TARGET = 2.0


def fill(database, count):
    """A thousand results are stored as a run stores them, and SQL copies those."""
    ensure_current(database)
    workspace = ensure_workspace(database, "default")
    cases = (
        Case(id=f"t{n}", question=f"Return {n}?", references=["30"]) for n in range(SEED_COUNT)
    )
    result = Result(
        status="scored",
        answer=Answer(text="You can return any item within 30 days for a full refund."),
        scores={"answer-match": Score(score=1, reasoning="The answer holds the reference.")},
        score=1,
        passed=True,
    )
    fields = {"scorers": [], "threshold": 1, "test_count": count, "created_at": datetime.now(UTC)}
    run = Run(id="run_1", suite="returns", system="bot", status="completed", **fields)
    placed = ((position, result) for position in range(SEED_COUNT))
    workspace.runs.create([NewRun(run, Plan(scorers=[]), Spool(Case, cases), placed)], "launch_1")
    with database.write() as connection:
        for table in (tests, results):
            names = ", ".join(f'"{name}"' for name in table.c.keys())  # noqa: SIM118
            shifted = names.replace('"position"', '"position" + :held')
            copy = text(
                f"INSERT INTO {table.name} ({names}) "
                f'SELECT {shifted} FROM {table.name} WHERE "position" < :wanted'
            )
            held = SEED_COUNT
            while held < count:
                held += connection.execute(copy, {"held": held, "wanted": count - held}).rowcount
    return Caller(workspace)


def milliseconds(caller, start):
    started = time.perf_counter()
    page = list_results(caller, run="run_1", start=start, limit=PAGE_SIZE)
    elapsed = (time.perf_counter() - started) * 1000
    assert [result.score for result in page.results] == [1] * PAGE_SIZE
    return elapsed


def worst_ratio(name, addresses):
    ratios = []
    with ExitStack() as stack:
        stores = {
            count: fill(stack.enter_context(closing(Database(address))), count)
            for count, address in zip((SMALL, LARGE), addresses, strict=True)
        }
        for place, share in (("first", 0), ("middle", 0.5), ("last", 1)):
            readings = [
                [milliseconds(stores[n], int((n - PAGE_SIZE) * share)) for n in (SMALL, LARGE)]
                for _ in range(READINGS)
            ]
            small, large = map(median, zip(*readings, strict=True))
            ratios.append(large / small)
            print(f"{name}, {place} page: {large:.1f} ms against {small:.1f}, {ratios[-1]:.2f}x")
    return max(ratios)


def main():
    with tempfile.TemporaryDirectory() as folder:
        on_sqlite = worst_ratio("SQLite", [Path(folder, name) for name in ("small", "large")])
    with Postgres() as cluster, cluster.fresh_store() as small, cluster.fresh_store() as large:
        on_postgresql = worst_ratio("PostgreSQL", [small, large])
    worst = max(on_sqlite, on_postgresql)
    print(f"At worst {worst:.2f} times as long (target: {TARGET:g}).")
    return worst > TARGET


if __name__ == "__main__":
    sys.exit(main())
