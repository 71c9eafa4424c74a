import pytest

from tests.support.batches import ANSWER_USD, BATCH_VERDICT_USD, VERDICT_USD, batch_suite
from tests.support.model_server import Reply, error, verdict
from tests.support.project import number_in

KEY = "llm-correctness"
VOTES = {"kind": 1, "fair": 0.75, "harsh": 0}
CALL_USD = 0.00002


def voting(request):
    if request.model == "target":
        return f"answer {number_in(request)}"
    return Reply(
        verdict(VOTES[request.model], f"Says {request.model}."), model=f"{request.model}-1"
    )


def write_suite(project, script=voting, jury=None, **keys):
    project.serve(script)
    models = {name: project.model(name) for name in ("target", *VOTES)}
    models["panel"] = jury or {"jury": list(VOTES)}
    project.judged_suite(2, **{"models": models, "judge": "panel"} | keys)


def member_calls(project):
    return [project.calls(name) for name in VOTES]


def test_the_score_is_the_members_mean_and_each_verdict_is_kept(project):
    write_suite(project)
    run = project.run()
    score = project.results(run)[0]["scores"][KEY]
    assert score["score"] == run["score"] == pytest.approx(1.75 / 3)
    assert {name: each["score"] for name, each in score["members"].items()} == VOTES
    assert score["members"]["fair"]["judge"] == "fair-1"
    assert score["judge"] == "jury(fair-1 + harsh-1 + kind-1)"
    assert run["scorers"][0]["judge"] == "jury(fair + harsh + kind)"
    assert score["reasoning"].splitlines()[1] == "fair (0.75): Says fair."
    assert (score["costUSD"], run["costUSD"]) == pytest.approx((3 * CALL_USD, 8 * CALL_USD))

    alone = project.run("--judge", "fair")
    assert (alone["score"], member_calls(project)) == (0.75, [2, 2, 2])
    assert alone["scorers"][0]["version"] == run["scorers"][0]["version"]
    assert "judge" in project.cli("compare", run["id"], alone["id"], code=2).err


def test_a_median_jury_is_another_judge(project):
    write_suite(project, jury={"jury": list(VOTES), "combine": "median"}, judge="kind")
    run = project.run("--judge", "panel")
    assert (run["score"], run["scorers"][0]["judge"]) == (0.75, "median-jury(fair + harsh + kind)")


def test_one_members_failure_fails_the_score_and_only_it_is_asked_again(project):
    write_suite(project, lambda request: "Hm." if request.model == "fair" else voting(request))
    run = project.run("--no-cache", code=3)
    score = project.results(run)[0]["scores"][KEY]
    assert (score["status"], score["score"], run["unscoredCount"]) == ("failed", None, 2)
    assert "member fair" in score["reasoning"] and score["members"]["kind"]["score"] == 1

    project.server.script = voting
    assert project.cli("retry", run["id"], "--no-cache", "--json").run["scoredCount"] == 2
    assert member_calls(project) == [2, 6, 2]


def test_a_run_stopped_between_members_pays_for_none_twice(project):
    refused = error(401, "Bad key.")
    write_suite(project, lambda request: refused if request.model == "harsh" else voting(request))
    stopped = project.run("--no-cache", "--concurrency", 1, code=3)
    assert (stopped["status"], member_calls(project)) == ("stopped", [1, 1, 1])
    project.cli("report", stopped["id"], "--out", "stopped.html")

    project.server.script = voting
    run = project.run("--resume", "--no-cache")
    assert (run["scoredCount"], member_calls(project)) == (2, [2, 2, 3])
    assert [list(result["scores"]) for result in project.results(run)] == [[KEY], [KEY]]


def test_the_estimate_and_the_cap_count_every_member(project):
    write_suite(project)
    jury, alone = (project.json("estimate", "suite.yaml", "--judge", j) for j in ("panel", "kind"))
    assert (jury["judgeCalls"], alone["judgeCalls"]) == (6, 2)
    assert jury["maxCostUSD"] > 2.5 * alone["maxCostUSD"]

    unpriced = {"model": "harsh", "base_url": project.server.base_url}
    models = {"target": project.model("target"), "harsh": unpriced, "kind": project.model("kind")}
    project.judged_suite(2, models=models | {"judge": {"jury": ["kind", "harsh"]}})
    assert "price of 'harsh'" in project.cli("run", "suite.yaml", "--max-cost", 1, code=2).err
    assert project.calls() == 0


def test_each_member_gets_a_batch_of_its_own(project, monkeypatch):
    server = batch_suite(project, monkeypatch, script=voting)
    models = {name: server.spec("openai") | {"model": name} for name in ("kind", "harsh")}
    models |= {"target": project.model("target"), "judge": {"jury": ["kind", "harsh"]}}
    project.judged_suite(2, models=models)
    run = project.run("--batch", "--no-cache")
    assert (run["score"], len(server.batches), member_calls(project)) == (0.5, 2, [0, 0, 0])
    assert run["costUSD"] == pytest.approx(2 * ANSWER_USD + 4 * BATCH_VERDICT_USD, abs=1e-5)
    assert project.results(run)[0]["scores"][KEY]["costUSD"] == VERDICT_USD


def test_a_jury_in_the_project_file_judges_one_scorer(project):
    url = project.serve(voting).base_url
    tables = [f'[models.{name}]\nmodel = "{name}"\nbase_url = "{url}"\n' for name in VOTES]
    project.write("calibrant.toml", "".join(tables) + '[models.two]\njury = ["kind", "harsh"]\n')
    scorers = [{"type": KEY, "judge": "two"}]
    project.judged_suite(2, models={"target": project.model("target")}, judge=None, scorers=scorers)
    assert project.run()["score"] == 0.5
    assert project.cli("rescore", "last", "--no-cache", "--json").run["score"] == 0.5


@pytest.mark.parametrize(
    ("jury", "arguments", "message"),
    [
        ({"jury": ["kind"]}, [], "at least 2"),
        ({"jury": ["kind", "kind"]}, [], "listed twice"),
        ({"jury": ["kind", "kidn"]}, [], "Unknown model 'kidn'"),
        ({"jury": ["kind", "panel"]}, [], "holds the jury"),
        ({"jury": ["kind", "fair"], "temperature": 0}, [], "no `temperature` of its own"),
        ({"model": "openai:x", "combine": "median"}, [], "is for a jury"),
        (None, ["--system", "panel"], "can only judge"),
    ],
)
def test_a_jury_that_cannot_sit_is_refused_before_any_call(project, jury, arguments, message):
    write_suite(project, jury=jury)
    assert message in project.cli("run", "suite.yaml", *arguments, code=2).err
    assert project.calls() == 0
