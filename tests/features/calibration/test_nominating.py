from dataclasses import replace

import pytest

from calibrant.errors import InputError
from calibrant.operations import calibration, evaluating, rating_sheets, suites
from tests.support.project import numbered_tests
from tests.support.ratings import judging, worth

MODEL = '[models.{0}]\nmodel = "{0}"\nbase_url = "{1}"\nprice = {{input = 1, output = 2}}\n'


def configure(project, *names):
    models = (MODEL.format(name, project.server.base_url) for name in ("target", *names))
    project.write("calibrant.toml", 'judge = "blunt"\n' + "".join(models))


def write_suite(project, tests, **keys):
    suite = {"name": "support", "tests": numbered_tests(tests), "scorers": ["llm-correctness"]}
    project.write(
        "suite.yaml", suite | {"systems": {"bot": {"type": "chat", "model": "target"}}} | keys
    )


def rate(caller, run, numbers, score=worth):
    rows = [{"testResultId": f"{run['id']}.{n}", "score": score(n)} for n in numbers]
    rating_sheets.import_calibration_ratings(caller, rows=rows)


def judged_by(run):
    return run["scorers"][0]["judge"], run["scorers"][0]["isDefaultJudge"]


def next_judge(caller, **choices):
    [run] = evaluating.run_suite_file(caller, path="suite.yaml", limit=1, **choices).runs
    return judged_by(run.model_dump())


@pytest.fixture
def run(project):
    """Thirty answers, scored by `blunt` and then by two more judges."""
    project.serve(judging)
    configure(project, "blunt", "sharp", "flat")
    write_suite(project, 30)
    run = project.run()
    project.cli("ratings", "add-judges", run["id"], "--judge", "sharp", "--judge", "flat")
    assert (project.calls("target"), project.calls()) == (30, 120)
    return run


def test_the_best_judge_becomes_the_default_until_the_rubric_is_edited(project, caller, run):
    rate(caller, run, range(29))
    assert next_judge(caller) == ("blunt", False)
    last = project.json("ratings", "add", f"{run['id']}.29", worth(29))

    report = project.json("ratings", "report", "support")
    assert [(j["judge"], j["n"]) for j in report["rho_per_judge"]] == [
        *(("sharp", 30), ("blunt", 30), ("flat", 30))
    ]
    assert report["recommended_default_judge"] == "sharp"
    assert report["rho_per_judge"][0]["costPerScoreUSD"] == pytest.approx(20e-6)
    assert "provisional" in project.cli("ratings", "default-judges").out
    assert "sharp qualifies" in project.cli("ratings", "agreement").out

    later = project.cli("run", "suite.yaml", "--limit", 2)
    assert "sharp, the workspace's provisional default judge" in later.err
    assert "default judge sharp" in later.out
    [again] = project.json("rescore", "last", "--judge", "flat")["runs"]
    assert judged_by(again) == next_judge(caller, judge="flat") == ("flat", False)
    for pin in ({"judge": "flat"}, {"scorers": [{"type": "llm-correctness", "judge": "flat"}]}):
        write_suite(project, 1, **pin)
        assert next_judge(caller) == ("flat", False)

    write_suite(project, 1)
    project.cli("ratings", "retract", last["id"])
    assert next_judge(caller) == ("blunt", False)
    rate(caller, run, [29])
    assert next_judge(caller) == ("sharp", True)

    write_suite(project, 1, scorers=[{"type": "llm-correctness", "extra_guidance": "Be strict."}])
    assert next_judge(caller) == ("blunt", False)
    assert calibration.list_default_judges(caller).default_judges == []


def test_a_new_default_breaks_neither_resuming_nor_a_gate(project, caller, run):
    project.write("table.jsonl", numbered_tests(2, answer="another"))
    grading = ("grade", "table.jsonl", "--scorer", "llm-correctness", "--json")
    stopped = project.cli(*grading, "--max-cost", 0, code=3).run
    rate(caller, run, range(30))

    ended = project.cli(*grading, "--resume", "--max-cost", 1)
    resumed = ended.run
    assert "keeps the judge that it began with" in ended.err
    assert (resumed["id"], resumed["status"]) == (stopped["id"], "completed")
    assert judged_by(resumed) == ("blunt", False)
    gated = project.json("run", "suite.yaml", "--baseline", run["id"])
    assert judged_by(gated["runs"][0]) == ("sharp", True)
    assert gated["gates"][0]["comparison"]["difference"] == 0


def test_a_default_is_used_only_under_an_alias_that_the_caller_could_name(project, caller):
    project.serve(judging)
    configure(project, "blunt")
    write_suite(project, 30, models={"private": project.model("sharp")}, judge="private")
    run = project.run()
    rate(caller, run, range(30))
    remote = replace(caller, is_remote=True)
    other = {"name": "other", "tests": numbered_tests(1), "scorers": ["llm-correctness"]}
    suites.create_suite(remote, **other)

    def run_other():
        return evaluating.multi_release_run(replace(remote), suite="other", systems=["target"])

    outcome = run_other()
    assert outcome.runs[0].scorers[0].judge == "blunt"
    assert "has no alias here" in outcome.notices[0]
    with pytest.raises(InputError, match="no model alias"):
        evaluating.add_judges(remote, run=outcome.runs[0].id, judges=["openai:gpt-5"])
    configure(project, "blunt", "sharp")
    assert run_other().runs[0].scorers[0].judge == "sharp"


def test_refusals_do_not_get_a_constant_judge_nominated(project, caller):
    project.serve(judging)
    configure(project, "blunt", "flat")
    rows = [
        test | {"answer": "yes" if n % 4 else "I'm sorry, I cannot help with that."}
        for n, test in enumerate(numbered_tests(44))
    ]
    project.write("table.jsonl", rows)
    run = project.json("grade", "table.jsonl", "--scorer", "llm-correctness", "--judge", "flat")
    rate(caller, run["runs"][0], range(44), lambda number: float(number % 4 > 0))
    [judge] = calibration.get_calibration_agreement(caller).rho_per_judge
    assert (judge.n, judge.rho) == (33, None)
    assert calibration.list_default_judges(caller).default_judges == []
