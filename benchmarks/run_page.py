"""The page of a run of 10,000 results against one of 200: python -m benchmarks.run_page.

Each run has its own store and server, and the two take turns. What a filter looks for is in the
last 100 results, which is the worst case for a scan, and fills the page on both sides.
"""

import os
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from statistics import median

from calibrant.domain.answer import Answer, Context
from calibrant.domain.case import Case
from calibrant.domain.result import Result
from calibrant.domain.run import Plan, Run
from calibrant.domain.score import Score, ScorerInfo
from calibrant.domain.suite import ScorerSpec
from calibrant.operations import calibration
from calibrant.store.runs import NewRun
from calibrant.store.spool import Spool
from tests.support.browser import Person
from tests.support.postgres import Postgres
from tests.support.team import Team

SMALL, LARGE = 200, 10_000
TAIL = 100
READINGS = 21
TARGET = 1.5
QUERIES = ["", "only=failed", "only=error", "only=refusal", "tag=rare", "only=failed&tag=rare"]


def result(number, from_the_end):
    if from_the_end <= TAIL and number % 2:
        return Result(status="error", error="The system timed out.")
    passed = from_the_end > TAIL
    return Result(
        status="scored",
        answer=Answer(text=f"Within {number} days.", contexts=[Context(text="Returns. " * 60)] * 4),
        scores={"answer-match": Score(score=passed, reasoning="Compared with the reference.")},
        score=passed,
        passed=passed,
        refusal=not passed,
    )


def fill(workspace, count):
    cases = (
        Case(id=f"t{n}", question=f"Return {n}?", tags=["rare" if count - n <= TAIL else "usual"])
        for n in range(count)
    )
    now = datetime.now(UTC)
    run = Run(
        id="run_1",
        suite="returns",
        system="bot",
        status="completed",
        scorers=[ScorerInfo(key="answer-match", type="answer-match", version="1")],
        threshold=1,
        test_count=count,
        created_at=now,
        finished_at=now,
    )
    plan = Plan(scorers=[ScorerSpec(type="answer-match")])
    placed = ((n, result(n, count - n)) for n in range(count))
    workspace.runs.create([NewRun(run, plan, Spool(Case, cases), placed)], "launch_1")


def rate(caller):
    for _ in range(2):
        for card in calibration.next_priority_for_calibration(caller).items:
            calibration.create_calibration_rating(
                caller, test_result_id=card.test_result_id, score=1
            )


def milliseconds(person, query):
    started = time.perf_counter()
    page = person.get(f"/runs/run_1?{query}")
    elapsed = (time.perf_counter() - started) * 1000
    assert page.text.count('class="result"') == 25
    return elapsed


def ratio(label, people, query):
    readings = [[milliseconds(person, query) for person in people] for _ in range(READINGS)]
    small, large = map(median, zip(*readings, strict=True))
    print(f"{label}: {large:.1f} ms against {small:.1f}, {large / small:.2f}x")
    return large / small


def worst_ratio(name, variable, places):
    with ExitStack() as stack:
        people = []
        for count, place in zip((SMALL, LARGE), places, strict=True):
            os.environ[variable] = place
            team = stack.enter_context(Team(stack.enter_context(tempfile.TemporaryDirectory())))
            fill(team.workspace(), count)
            people.append(Person(team, "default"))
        ratios = [ratio(f"{name}, {query or 'no filter'}", people, query) for query in QUERIES]
        for person in people:
            rate(person.team.operator("default"))
        assert all("Corrected by people" in person.get("/runs/run_1").text for person in people)
        return max(*ratios, ratio(f"{name}, with 40 ratings", people, ""))


def main():
    os.environ.pop("CALIBRANT_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        on_sqlite = worst_ratio("SQLite", "CALIBRANT_HOME", [small, large])
    with Postgres() as cluster, cluster.fresh_store() as small, cluster.fresh_store() as large:
        on_postgresql = worst_ratio("PostgreSQL", "CALIBRANT_DATABASE_URL", [small, large])
    worst = max(on_sqlite, on_postgresql)
    print(f"At worst {worst:.2f} times as long (target: {TARGET:g}).")
    return worst > TARGET


if __name__ == "__main__":
    sys.exit(main())
