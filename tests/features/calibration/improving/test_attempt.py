import json
import re

import pytest
import yaml

from calibrant.errors import InputError
from calibrant.features.calibration.improving.brief import Rated
from calibrant.features.calibration.improving.starting import split
from calibrant.features.calibration.ratings import Entry, record
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.operations import calibration
from tests.support.improving import RULE, learning_judge, truth
from tests.support.model_server import error

KEY = "llm-correctness"


@pytest.fixture
def caller(project):
    with open_workspace(None) as workspace:
        yield Caller(workspace)


@pytest.fixture
def rate(project, caller):
    """Runs a suite, and rates every answer."""

    def run_and_rate(script=learning_judge, count=64, rating=truth, **keys):
        project.serve(script)
        models = {name: project.model(name) for name in ("target", "judge", "wise")}
        models["panel"] = {"jury": ["judge", "wise"]}
        project.judged_suite(count, models=models, **keys)
        run = project.run()["id"]
        entries = [
            Entry(test_result_id=f"{run}.{n}", score=rating(n), reasoning=f'Remark "{n}"')
            for n in range(count)
        ]
        record(caller, entries)
        project.server.requests.clear()
        return run

    return run_and_rate


def numbers_in(text):
    return set(map(int, re.findall(r"Question <(\d+)>", text)))


def test_a_rubric_proven_on_unseen_ratings_is_adopted_and_keeps_only_those(project, caller, rate):
    own = {"type": KEY, "weight": 2, "extra_guidance": "Mind prices."}
    run = rate(scorers=[own])
    found = project.json("improve-judge", "suite.yaml", "--max-cost", 1)
    assert (found["outcome"], found["suiteVersion"]) == ("adopted", 2)
    held_out = found["heldOut"]
    assert (held_out["n"], held_out["rhoAfter"]) == (32, 1) and held_out["rhoBefore"] < 0.9

    # The stored verdicts were not bought again, and nothing held out reached the proposal.
    asked, *tested = project.server.requests
    unseen = {
        number for each in tested for number in numbers_in(each.body["messages"][1]["content"])
    }
    text = found["proposal"]["extraGuidance"]
    assert len(tested) == len(unseen) == 32
    assert len(numbers_in(text)) == 3 and not unseen & numbers_in(asked.text + text)
    assert text.startswith(f"Mind prices.\n\n{RULE}") and 'People gave 0: "Remark \\"' in text
    assert found["costUSD"] == pytest.approx(33 * 0.00002)

    current = calibration.list_calibration_ratings(caller, stale=False, limit=100).ratings
    assert {int(rating.test_id[1:]) for rating in current} == unseen
    assert found["carriedRatingCount"] == 32

    # Pasted into the file, the entry is the very rubric that was tested.
    [entry] = yaml.safe_load(found["scorerYaml"])
    suite = json.loads((project.folder / "suite.yaml").read_text())
    project.write("suite.yaml", suite | {"scorers": [entry]})
    rescored = project.cli("rescore", run, "--suite", "suite.yaml", "--json").run
    [scorer] = rescored["scorers"]
    assert (scorer["version"], scorer["weight"]) == (found["proposal"]["rubricVersion"], 2)
    assert project.calls() == 1 + 64
    report = calibration.get_calibration_agreement(caller)
    assert (report.nomination.status, report.rho_per_judge[0].n) == ("provisional", 32)
    assert report.corrected[0].n == 32 and report.stale_count == 64


def test_a_rubric_that_only_learns_its_examples_by_heart_is_not_adopted(project, caller, rate):
    def by_heart(request):
        instructions = request.body["messages"][0]["content"]
        if request.model == "judge" and not instructions.startswith("You improve"):
            is_known = numbers_in(request.body["messages"][1]["content"]) <= numbers_in(
                instructions
            )
            request.body["messages"][0]["content"] = RULE if is_known else ""
        return learning_judge(request)

    rate(by_heart, count=32)
    ended = project.cli("improve-judge")
    assert "The rubric stays as it is." in ended.out and "is no gain" in ended.out
    assert caller.workspace.suites.find("support").version == 1
    assert calibration.get_calibration_agreement(caller).stale_count == 0


def test_giving_up_on_the_hard_answers_is_no_gain(project, rate):
    def gives_up(request):
        instructions, *rest = (message["content"] for message in request.body["messages"])
        is_hard = RULE in instructions and numbers_in(rest[0]).pop() % 4 == 1
        return "Too hard." if is_hard else learning_judge(request)

    rate(gives_up, count=32)
    found = project.json("improve-judge")
    assert found["outcome"] == "unproven" and found["heldOut"]["failedCount"] > 0
    assert found["heldOut"]["gain"] == 0


def test_it_goes_on_after_a_stop_and_a_review_and_pays_for_nothing_twice(project, caller, rate):
    def stops(request):
        return error(401) if request.number and len(project.server.requests) == 4 else None

    rate()
    project.server.script = lambda request: stops(request) or learning_judge(request)
    stopped = project.json("improve-judge", "--review", "--concurrency", 1, code=3)
    assert stopped["proposal"] and stopped["outcome"] is None
    assert project.json("tasks", "resume")["pauseCause"] == "review"
    assert caller.workspace.suites.find("support").version == 1
    assert "tasks resume" in project.cli("improve-judge", "--show", "last").out
    project.cli("tasks", "resume")
    assert project.json("improve-judge", "--show", "last")["outcome"] == "adopted"
    assert project.calls() == 1 + 32 + 1


def test_a_scorer_edited_meanwhile_is_not_overwritten(project, caller, rate):
    rate()
    project.cli("improve-judge", "--review")
    suite = json.loads((project.folder / "suite.yaml").read_text())
    project.write("suite.yaml", suite | {"scorers": [{"type": KEY, "guidance": "Mine."}]})
    project.run("--limit", 1)
    project.cli("tasks", "resume")
    assert project.json("improve-judge", "--show", "last")["outcome"] == "proven"
    assert caller.workspace.suites.find("support").spec.scorers[0].options == {"guidance": "Mine."}


def test_a_jury_and_each_of_its_members_are_measured(project, caller, rate):
    rate(count=32, judge="panel")
    report = calibration.get_calibration_agreement(caller)
    rhos = {judge.judge: round(judge.rho, 2) for judge in report.rho_per_judge}
    assert rhos == {"wise": 1, "jury(judge + wise)": 0.94, "judge": 0.58}
    assert report.rho_per_judge[0].cost_per_score_usd == pytest.approx(0.00002)
    assert report.default_judge.alias == "wise"
    assert project.json("improve-judge", "--judge", "wise")["outcome"] == "no-disagreement"
    assert project.calls() == 0


def test_too_few_ratings_or_no_judge_cost_nothing(project, rate):
    rate(count=29)
    assert "There are 29" in project.cli("improve-judge", code=2).err
    rate(count=30, name="plain", scorers=["exact-match"])
    assert "asks no judge" in project.cli("improve-judge", code=2).err
    assert project.calls() == 0


def test_the_halves_share_no_cluster_and_the_first_lots_are_held_out():
    def rated(cluster_of):
        fields = {"test_id": "t", "answer_set": "s", "human": 1, "remarks": []}
        return [
            Rated(result_id=str(n), lot=f"{n:03}", cluster=str(cluster_of(n)), **fields)
            for n in reversed(range(40))
        ]

    assert [each.result_id for each in split(rated(lambda n: n))[1]] == list(map(str, range(20)))
    teaching, held_out = ({each.cluster for each in half} for half in split(rated(lambda n: n % 7)))
    assert teaching and held_out and not teaching & held_out
    with pytest.raises(InputError, match="without splitting a group"):
        split(rated(lambda n: n > 3))
