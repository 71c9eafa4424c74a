from concurrent.futures import ThreadPoolExecutor
from threading import Event
from types import SimpleNamespace

import pytest

from calibrant.errors import InputError
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.jobs.arena import judge_waiting_impressions
from calibrant.jobs.chores import CHORES
from calibrant.jobs.station import Station
from calibrant.operations import arena
from tests.support.live_arena import script
from tests.support.model_server import Reply


def test_a_worker_scores_answers_once_and_the_judge_never_learns_whose(live, monkeypatch):
    station = SimpleNamespace(folder=live.project.folder, closing=Event())
    monkeypatch.setattr(Station, "current", station)
    logged = live.log(old="It is worth 0.25", new="It is worth 1")
    asked = live.ask()
    for _ in range(2):
        judge_waiting_impressions(live.workspace.database)

    assert judge_waiting_impressions in [chore.do for chore in CHORES]
    assert [each.score for each in live.read(logged).answers] == [0.25, 1]
    assert [each.score for each in live.read(asked).answers] == [None] * 3
    assert [each.score for each in live.pick(asked, outcome="tie").answers] == [0.5] * 3
    judged = [request.text for request in live.server.requests if request.model == "judge"]
    assert len(judged) == 5
    assert not any("@1" in text for text in judged)


def test_the_budget_holds_across_workers_and_nothing_is_judged_twice(any_database, live):
    def work(_):
        with open_workspace() as workspace:
            return arena.judge_impressions(Caller(workspace), preset="live")

    live.server.script = lambda request: Reply(script(request), usage=(500, 1000), delay=0.01)
    cost = (500 * 1 + 1000 * 2) / 1e6
    for number in range(12):
        live.log(f"Question {number}?")
    live.edit(daily_judge_budget_usd=0.04)
    with ThreadPoolExecutor(3) as threads:
        reports = list(threads.map(work, range(3)))

    assert 0 < live.project.calls() * cost <= 0.04
    assert sum(report.cost_usd for report in reports) == pytest.approx(live.project.calls() * cost)
    status = arena.get_arena_preset(live.caller, preset="live").judging
    assert status.spent_today_usd == pytest.approx(live.project.calls() * cost)
    assert any("midnight UTC" in (report.stop_reason or "") for report in reports)

    live.edit(daily_judge_budget_usd=1)
    assert (live.judge().waiting_count, live.project.calls()) == (0, 24)


def test_a_failed_verdict_is_no_zero_and_can_be_retried(live):
    logged = live.log()
    live.server.script = lambda r: "No idea." if "old answer" in r.text else script(r)
    assert live.judge().failed_count == 1
    assert [each.score for each in live.read(logged).answers] == [None, 0.5]

    live.server.script, calls = script, live.project.calls()
    assert live.judge().judged_count == 0
    assert live.judge(retry_failed=True).failed_count == 0
    assert live.project.calls() == calls + 1


def test_scorers_that_need_a_reference_give_way_and_an_unknown_price_stops_judging(live):
    logged = live.log()
    live.suite(scorers=["llm-correctness", "answer-match"])
    live.judge()
    assert list(live.read(logged).answers[0].scores) == ["llm-relevance"]

    live.log("Another?")
    live.bench.suite(models={"judge": live.project.model("judge", price=None)}, systems={})
    with pytest.raises(InputError, match="a cap cannot be kept"):
        live.judge()
    assert "price" in arena.get_arena_preset(live.caller, preset="live").judging.stop_reason
