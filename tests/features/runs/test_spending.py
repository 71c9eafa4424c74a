"""The cap, the cache and the estimate."""

import pytest

from tests.support.model_server import Reply
from tests.support.project import finish, numbered_tests, wait_until, well_behaved

CALL_USD = (10 * 1 + 100 * 2) / 1e6


def at_the_output_cap(request):
    return Reply(well_behaved(request), usage=(10, 100), delay=0.005)


def capped_suite(project, tests):
    models = {name: project.model(name, max_output_tokens=100) for name in ("target", "judge")}
    project.judged_suite(tests, models=models)


@pytest.mark.parametrize("concurrency", [1, 64])
def test_a_cap_is_never_passed(project, concurrency):
    project.serve(at_the_output_cap)
    capped_suite(project, 200)
    run = project.run("--max-cost", 0.02, "--concurrency", concurrency, code=3)
    assert run["status"] == "stopped"
    assert "--max-cost" in run["stopReason"]
    assert run["costUSD"] == pytest.approx(project.calls() * CALL_USD)
    assert 0.015 < run["costUSD"] <= 0.02


def test_the_last_money_finishes_tests_rather_than_beginning_more(project):
    project.serve(lambda request: Reply(well_behaved(request), usage=(10, 200)))
    project.judged_suite(200)
    run = project.run("--max-cost", 0.04, "--concurrency", 64, code=3)
    assert run["scoredCount"] > 20
    assert project.calls("target") - run["scoredCount"] <= 8


def test_the_cap_holds_on_resuming_until_it_is_raised(project):
    project.serve(at_the_output_cap)
    capped_suite(project, 40)
    project.run("--max-cost", 0.01, code=3)
    assert project.run("--resume", code=3)["costUSD"] <= 0.01
    assert project.run("--resume", "--max-cost", 0.012, code=3)["costUSD"] <= 0.012
    done = project.run("--resume", "--max-cost", 1)
    assert (done["scoredCount"], project.calls()) == (40, 80)


def test_calls_lost_in_a_crash_still_count_against_the_cap(project):
    server = project.serve(lambda request: Reply(hang=True))
    capped_suite(project, 200)
    process = project.spawn("run", "suite.yaml", "--max-cost", 0.02, "--concurrency", 30)
    wait_until(lambda: project.calls() == 30)
    process.kill()
    process.wait()
    server.script = at_the_output_cap
    project.run("--resume", code=3)
    assert 30 < project.calls() <= 0.02 / CALL_USD


def test_systems_share_one_cap(project):
    project.serve(at_the_output_cap)
    model = project.model("target", max_output_tokens=100)
    systems = {name: {"type": "chat", "model": "m"} for name in "ab"}
    project.write(
        "suite.yaml", {"tests": numbered_tests(50), "models": {"m": model}, "systems": systems}
    )
    runs = project.json("run", "suite.yaml", "--max-cost", 0.005, code=3)["runs"]
    assert 0.004 < sum(run["costUSD"] for run in runs) <= 0.005


def test_a_cap_of_zero_lets_free_models_run(project):
    project.serve()
    free = {"input": 0, "output": 0}
    project.judged_suite(models={n: project.model(n, price=free) for n in ("target", "judge")})
    assert project.run("--max-cost", 0)["scoredCount"] == 4


def test_verdicts_are_cached_and_answers_are_not(project):
    project.serve()
    project.judged_suite(3)
    project.run()
    assert project.run()["costUSD"] == pytest.approx(3 * 20e-6)
    assert (project.calls("target"), project.calls("judge")) == (6, 3)
    project.run("--no-cache")
    project.run("--workspace", "other")
    assert project.calls("judge") == 9
    assert project.json("clear-cache") == {"clearedCount": 4}  # With the judge's real name.
    project.run()
    assert project.calls("judge") == 12


def test_three_repeats_with_answers_cached_are_three_calls_and_come_back_the_same(project):
    project.serve(lambda request: f"reply {request.number}")
    project.judged_suite(1, scorers=["answer-match"])
    first, again = (project.run("--repeats", 3, "--cache-answers") for _ in range(2))
    answers = [result["answer"] for result in project.results(first)]
    assert sorted(answers) == ["reply 0", "reply 1", "reply 2"]
    assert [result["answer"] for result in project.results(again)] == answers
    assert (project.calls(), again["costUSD"]) == (3, 0)
    project.judged_suite(
        1,
        scorers=["answer-match"],
        systems={"bot": {"type": "chat", "model": "target", "prompt": "New."}},
    )
    project.run("--cache-answers")
    assert project.calls() == 4


def test_the_estimate_counts_the_calls_and_bounds_the_cost(project):
    project.serve(at_the_output_cap)
    tests = [*numbered_tests(5), {"question": "Question <9>", "expectRefusal": True}]
    capped_suite(project, tests)
    estimate = project.json("estimate", "suite.yaml", "--repeats", 2)
    assert project.calls() == 0
    run = project.run("--repeats", 2)
    assert (estimate["targetCalls"], estimate["judgeCalls"]) == (12, 10)
    assert (project.calls("target"), project.calls("judge")) == (12, 10)
    assert 0 < estimate["totalCostUSD"] <= estimate["maxCostUSD"]
    assert run["costUSD"] <= estimate["maxCostUSD"]
    assert project.json("estimate", "suite.yaml", "--rpm", 6)["latencySeconds"] >= 60


def test_the_estimate_says_what_it_cannot_see(project):
    project.serve()
    project.write("bot.py", "def answer(question):\n    raise AssertionError\n")
    project.judged_suite(
        models={"judge": project.model("judge", price=None)},
        systems={"app": {"type": "python", "target": "bot:answer"}},
    )
    estimate = project.json("estimate", "suite.yaml")
    assert (estimate["totalCostUSD"], estimate["maxCostUSD"]) == (None, None)
    assert "outside the estimate" in project.cli("estimate", "suite.yaml").out


def test_a_run_cannot_be_retried_under_another_runs_cap(project):
    project.serve(at_the_output_cap)
    capped_suite(project, 40)
    roomy = project.run("--max-cost", 10, "--limit", 1)
    tight = project.run("--max-cost", 0.005, code=3)
    assert "same cap" in project.cli("retry", roomy["id"], tight["id"], code=2).err


def test_a_refused_command_leaves_a_live_runs_cap_alone(project):
    server = project.serve(lambda request: Reply(well_behaved(request), usage=(10, 100), delay=0.5))
    capped_suite(project, 200)
    process = project.spawn("run", "suite.yaml", "--max-cost", 0.02, "--concurrency", 1, "--json")
    wait_until(project.calls)
    project.cli("run", "suite.yaml", "--resume", "--max-cost", 1, code=2)
    server.script = at_the_output_cap
    assert finish(process).run["costUSD"] <= 0.02


@pytest.mark.parametrize("usage", [(10**11, 5), (10, 10**11), (-10, -5), (10, float("inf"))])
def test_usage_that_no_call_can_have_is_settled_at_the_reservation(project, usage):
    project.serve(lambda request: Reply(well_behaved(request), usage=usage))
    project.judged_suite(2, scorers=["exact-match"])
    assert 2 * 0.008 < project.run("--max-cost", 0.1)["costUSD"] < 2 * 0.009
