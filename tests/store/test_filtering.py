from datetime import UTC, datetime
from typing import get_args

from calibrant.domain.case import Case
from calibrant.domain.result import Result, ResultFilter
from calibrant.domain.run import Plan, Run
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.runs import list_results
from calibrant.store import filtering
from calibrant.store.runs import NewRun
from calibrant.store.spool import Spool
from calibrant.store.workspaces import ensure_workspace

KINDS = [
    {"status": "scored", "score": 1, "passed": True},
    {"status": "scored", "score": 0, "passed": False},
    {"status": "scored", "score": 0, "passed": False, "refusal": True},
    {"status": "unscored"},
    {"status": "error", "error": "down"},
    {"status": "pending"},
    None,
]


def test_every_filter_pages_through_what_reading_the_whole_run_finds(any_database, monkeypatch):
    monkeypatch.setattr(filtering, "FIRST_PAGE_SIZE", 3)
    workspace = ensure_workspace(any_database, "default")
    tags = [[], ["Straße", "STRASSE"], ["other"]]
    cases = [
        Case(id=f"t{n}", question="?", tags=tags[n % 3], metadata={"tags": 1}) for n in range(30)
    ]
    kinds = [(n, repeat, KINDS[(2 * n + repeat) % 7]) for n in range(30) for repeat in range(2)]
    placed = [(n, Result(repeat=repeat, **kind)) for n, repeat, kind in kinds if kind]
    fields = {"scorers": [], "threshold": 1, "test_count": 30, "created_at": datetime.now(UTC)}
    run = Run(id="run_1", suite="s", system="bot", status="cancelled", repeats=2, **fields)
    workspace.runs.create([NewRun(run, Plan(scorers=[]), Spool(Case, cases), placed)], "launch")
    caller = Caller(workspace)
    everything = list_results(caller, run=run.id).results

    for only in (None, *get_args(ResultFilter)):
        for tag in (None, "strasse"):
            found, start = [], 0
            while start is not None:
                page = list_results(caller, run=run.id, only=only, tag=tag, start=start, limit=5)
                found, start = found + page.results, page.next_start
            assert found
            assert found == [
                each
                for each in everything
                if (not only or each.to_result().is_among(only))
                and (not tag or "Straße" in each.tags)
            ], (only, tag)
