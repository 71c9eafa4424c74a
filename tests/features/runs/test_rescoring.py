import pytest

from tests.support.project import numbered_tests


@pytest.fixture
def run(project):
    project.serve()
    models = {name: project.model(name) for name in ("target", "judge", "judge-big")}
    project.judged_suite(3, models=models)
    run = project.run()
    project.server.requests.clear()
    return run


def rescore(project, *arguments):
    return project.cli("rescore", *arguments, "--no-cache", "--json").run


def keys(run):
    return [scorer["key"] for scorer in run["scorers"]]


def test_adding_a_scorer_pays_for_that_scorer_alone(project, run):
    rescored = rescore(project, run["id"], "--scorer", "llm-relevance")
    assert keys(rescored) == ["llm-correctness", "llm-relevance"]
    assert (rescored["rescoredFrom"], rescored["scoredCount"]) == (run["id"], 3)
    assert (project.calls("target"), project.calls("judge")) == (0, 3)
    assert keys(project.json("runs", "show", run["id"])) == ["llm-correctness"]


def test_scorers_can_be_replaced(project, run):
    rescored = rescore(project, run["id"], "--scorer", "exact-match", "--replace")
    assert (keys(rescored), rescored["score"], project.calls()) == (["exact-match"], 1, 0)


def test_another_judge_grades_everything_anew_and_then_does_not_compare(project, run):
    rescored = rescore(project, run["id"], "--judge", "judge-big")
    assert (project.calls("judge-big"), project.calls()) == (3, 3)
    assert "graded differently" in project.cli("compare", rescored["id"], run["id"], code=2).err
    alike = rescore(project, run["id"], "--like", rescored["id"])
    assert project.json("compare", rescored["id"], alike["id"])["pairCount"] == 3


def test_a_corrected_reference_re_scores_only_its_own_test(project, run):
    tests = numbered_tests(4)
    tests[1]["references"] = ["something else"]
    project.judged_suite(tests)
    rescored = rescore(project, run["id"], "--suite", "suite.yaml")
    assert (rescored["testCount"], rescored["suiteVersion"], project.calls()) == (3, 2, 1)
    assert "something else" in project.server.requests[0].text
