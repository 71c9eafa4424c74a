import pytest

from calibrant.jobs.worker import Worker
from tests.support.model_server import Reply
from tests.support.project import number_in, numbered_tests
from tests.support.workers import Runs, assert_balances

COUNT = 300


def rivals(project, is_right, tests=None):
    """`old` and `new`, on the scripted server. `is_right` may also give a whole reply."""

    def script(request):
        number = number_in(request)
        outcome = is_right(request.model, number)
        return outcome if isinstance(outcome, Reply) else f"answer {number}" if outcome else "no"

    project.serve(script)
    project.judged_suite(
        tests or numbered_tests(COUNT),
        models={name: project.model(name) for name in ("old", "new")},
        judge=None,
        systems={name: {"type": "chat", "model": name} for name in ("old", "new")},
        scorers=["exact-match"],
    )


def new_is_better(model, number):
    return model == "new" or number % 2


def decide(project, *options, code=0):
    return project.json("run", "suite.yaml", "--until-decided", *options, code=code)


def test_spending_stops_at_a_verdict_and_every_later_reader_is_told(project):
    rivals(project, new_is_better)
    outcome = decide(project, "--report", "out.md", "--report", "out.json")

    old, new = outcome["runs"]
    [comparison] = outcome["comparisons"]
    assert (old["status"], new["status"]) == ("decided", "decided")
    assert old["stopReason"] == "new is better than old."
    assert (comparison["verdict"], comparison["anytimeValid"]) == ("better", True)
    assert 0 < comparison["interval"][0] < 0.5 < comparison["interval"][1]
    assert project.calls() == old["scoredCount"] + new["scoredCount"] < COUNT / 2
    assert "Stopped once the verdict was certain" in (project.folder / "out.md").read_text()
    assert project.json("compare", new["id"], old["id"]) == comparison
    assert project.json("compare", old["id"], new["id"])["verdict"] == "worse"
    assert "pass for a whole run" in project.cli("rescore", new["id"], code=2).err
    assert "do not settle" in project.cli("gate", new["id"], "--fail-under", 0.1, code=1).out

    project.cli("report", "out.json", "--out", "again.md", "--workspace", "other")
    elsewhere = project.json("compare", new["id"], old["id"], "--workspace", "other")
    assert elsewhere["interval"] == comparison["interval"]

    calls = project.calls()
    assert decide(project, "--resume")["comparisons"] == [comparison]
    assert project.calls() == calls

    whole = project.json("run", "suite.yaml", "--resume")
    assert [(run["id"], run["status"]) for run in whole["runs"]] == [
        (old["id"], "completed"),
        (new["id"], "completed"),
    ]
    assert project.calls() == 2 * COUNT
    assert whole["comparisons"][0]["difference"] == 0.5


def test_the_order_is_seeded_and_keeps_groups_together(project):
    tests = [test | {"group": f"g{n % 20}"} for n, test in enumerate(numbered_tests(60))]
    rivals(project, new_is_better, tests)

    def order(*options):
        old, new = decide(project, *options)["runs"]
        ids = [[result["testId"] for result in project.results(run)] for run in (old, new)]
        assert ids[0] == ids[1]
        return [int(test_id[1:]) % 20 for test_id in ids[0]]

    groups = order()
    assert groups == order() != order("--seed", 1)
    assert groups[::3] == groups[1::3] == groups[2::3] != sorted(groups[::3])


def test_a_few_large_groups_decide_nothing_however_many_their_tests(project):
    tests = [test | {"group": f"g{n % 4}"} for n, test in enumerate(numbered_tests(80))]
    rivals(project, lambda model, number: model == "new", tests)
    assert {run["status"] for run in decide(project)["runs"]} == {"completed"}


def test_runs_that_reach_the_end_pay_for_having_looked(project):
    rivals(project, lambda model, number: model == "new" or number > 6, numbered_tests(40))
    [looked] = decide(project)["comparisons"]
    [plain] = project.json("run", "suite.yaml")["comparisons"]
    assert looked["pValue"] == pytest.approx(2 * plain["pValue"])
    assert not looked["anytimeValid"]


def test_crashing_on_hard_questions_wins_no_early_verdict(project):
    def is_right(model, number):
        return Reply(status=400) if model == "new" and number % 2 else model == "new" or number % 2

    rivals(project, is_right, numbered_tests(80))
    assert {run["status"] for run in decide(project)["runs"]} == {"completed"}


def test_a_gate_gets_every_critical_test_and_no_zeros_for_the_rest(project):
    tests = numbered_tests(COUNT)
    for test in tests[:10]:
        test["tags"] = ["critical"]
    rivals(project, new_is_better, tests)

    outcome = decide(project, "--baseline", "old")
    [gate] = outcome["gates"]
    assert (gate["passed"], gate["score"]) == (True, 1)
    done = {each["testId"] for each in project.results(gate["runId"]) if each["answer"]}
    assert {test["id"] for test in tests[:10]} < done
    assert len(done) < COUNT / 3
    [gate] = decide(project, "--baseline", "new", code=1)["gates"]
    assert any("worse than the baseline" in reason for reason in gate["reasons"])


def test_a_pair_that_a_cap_stopped_goes_on_to_its_verdict(project):
    rivals(project, new_is_better)
    worst = project.json("estimate", "suite.yaml")["maxCostUSD"] / COUNT / 2
    stopped = decide(project, "--max-cost", worst * 1.01, "--concurrency", 1, code=3)
    assert {run["status"] for run in stopped["runs"]} == {"stopped"}

    ids = [run["id"] for run in stopped["runs"]]
    resumed = project.json("retry", *ids, "--max-cost", 100, "--concurrency", 1)
    assert {run["status"] for run in resumed["runs"]} == {"decided"}
    assert project.calls() == sum(run["scoredCount"] for run in resumed["runs"]) < COUNT / 2


def test_a_slow_answer_holds_back_the_spending(project):
    def is_right(model, number):
        return Reply("no", delay=0.05) if model == "old" else True

    rivals(project, is_right)
    decide(project, "--concurrency", 4)
    assert project.calls("new") <= project.calls("old") + 4 < 30


@pytest.mark.parametrize("any_database", ["sqlite"], indirect=True)
def test_queued_runs_keep_step_stop_and_release_their_escrow(project, any_database):
    rivals(project, new_is_better)
    runs = Runs(project, any_database)
    ids = [run["id"] for run in decide(project, "--background")["runs"]]
    with Worker(any_database, project.folder, 4):
        ended = [runs.wait_for_end(run_id) for run_id in ids]
    assert [run.status for run in ended] == ["decided", "decided"]
    assert project.calls() < COUNT / 2
    assert_balances(runs.get(ids[0]).run.escrow)
    assert project.json("gate", *ids, "--baseline", "old")["gates"][0]["passed"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--system", "old"], "compares two systems"),
        (["--fail-under", 0.5], "a floor on the whole suite"),
        (["--batch"], "A batch buys"),
    ],
)
def test_what_cannot_stop_early_is_refused_before_any_call(project, options, message):
    rivals(project, new_is_better)
    assert message in decide(project, *options, code=2)["error"]["message"]
    assert project.calls() == 0
