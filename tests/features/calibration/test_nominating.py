from dataclasses import replace

import pytest

from calibrant.errors import InputError
from calibrant.features.calibration.nominating import refresh_all_default_judges
from calibrant.features.reports.outcome import latest_scores
from calibrant.operations import calibration, evaluating, rating_sheets, suites
from calibrant.store.calibration.default_judges import read_nominations
from tests.support.model_server import verdict
from tests.support.project import number_in, numbered_tests
from tests.support.ratings import judging, rate_next, worth
from tests.support.ratings import rate as rate_one

MODEL = '[models.{0}]\nmodel = "{0}"\nbase_url = "{1}"\nprice = {{input = 1, output = 2}}\n'


def configure(project, *names, judge="blunt"):
    models = (MODEL.format(name, project.server.base_url) for name in ("target", *names))
    project.write("calibrant.toml", (f'judge = "{judge}"\n' if judge else "") + "".join(models))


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
    assert "judged by sharp" in project.cli("estimate", "suite.yaml").err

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
    for judge, is_noted in (("flat", True), ("sharp", False)):
        write_suite(project, 1, judge=judge)
        assert ("suite names its own `judge`" in project.cli("run", "suite.yaml").err) == is_noted

    write_suite(project, 1, fallback_judge="flat")
    assert next_judge(caller) == ("sharp", True)
    project.cli("ratings", "retract", last["id"])
    assert next_judge(caller) == ("flat", False)
    write_suite(project, 1)
    assert next_judge(caller) == ("blunt", False)
    rate(caller, run, [29])
    assert next_judge(caller) == ("sharp", True)

    write_suite(project, 1, scorers=[{"type": "llm-correctness", "extra_guidance": "Be strict."}])
    assert next_judge(caller) == ("blunt", False)
    assert calibration.list_default_judges(caller).default_judges == []


def test_a_judge_that_is_only_tried_does_not_replace_the_suites_score(project, caller, run):
    assert project.json("results", "last")["results"][0]["id"] == f"{run['id']}.0"
    [latest] = calibration.get_calibration_report(caller, suite="support").runs
    assert latest.id == run["id"]
    assert latest_scores(caller.workspace, [latest.suite_id])[latest.suite_id].id == run["id"]


def test_rescoring_blames_no_suite_for_the_judge_that_its_run_keeps(project, caller, run):
    rate(caller, run, range(30))
    again = project.cli("rescore", run["id"], "--scorer", "answer-match", "--json")
    assert "suite names its own" not in again.err
    assert judged_by(again.json["runs"][0]) == ("blunt", False)


def test_a_disagreement_is_shown_with_its_question_and_answer(project, caller, run):
    rate(caller, run, [1], lambda number: 0)
    [worst] = project.json("ratings", "agreement")["disagreements"]
    assert (worst["question"], worst["answer"]) == ("Question <1>", "answer 1")
    shown = f"people 0.00  {worst['itemId']}\n    question  Question <1>\n    answer    answer 1\n"
    assert shown in project.cli("ratings", "agreement").out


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


def test_a_run_is_resumed_under_a_withdrawn_default_though_no_other_judge_is_set(project, caller):
    project.serve(judging)
    configure(project, "sharp", judge=None)
    write_suite(project, 30)
    run = project.run("--judge", "sharp")
    rate(caller, run, range(30))
    project.write("table.jsonl", numbered_tests(2, answer="another"))
    commands = [("run", "suite.yaml", "--limit", 2, "--no-cache", "--json")]
    commands += [("grade", "table.jsonl", "--scorer", "llm-correctness", "--json")]
    stopped = [project.cli(*command, "--max-cost", 0, code=3).run for command in commands]
    rate(caller, run, range(30), lambda number: 1)

    project.write("table.jsonl", numbered_tests(3, answer="another"))
    assert "no longer the default" in project.cli(*commands[1], "--resume", code=2).err
    project.write("table.jsonl", numbered_tests(2, answer="another"))
    for command, before in zip(commands, stopped, strict=True):
        assert "needs a judge" in project.cli(*command, code=2).err
        ended = project.cli(*command, "--resume", "--max-cost", 1)
        assert "keeps the judge that it began with" in ended.err
        assert (ended.run["id"], ended.run["scoredCount"]) == (before["id"], 2)
        assert judged_by(ended.run) == ("sharp", True)


def test_a_jury_is_nominated_and_the_chore_stores_it(project, caller):
    def erring_in_turn(request):
        if request.model not in ("up", "down"):
            return judging(request)
        number = number_in(request)
        error = min(worth(number), 1 - worth(number)) * (-1) ** (number + (request.model == "up"))
        return verdict(worth(number) + error)

    project.serve(erring_in_turn)
    configure(project, "blunt", "up", "down")
    write_suite(project, 30, models={"panel": {"jury": ["up", "down"]}})
    run = project.run("--judge", "panel")
    rate(caller, run, range(29))
    rate_one(caller, f"{run['id']}.29", worth(29))
    assert read_nominations(caller.workspace).judges == []

    refresh_all_default_judges(caller.workspace.database)
    [default] = read_nominations(caller.workspace).judges
    assert (default.judge, default.alias) == ("jury(down + up)", "panel")
    assert next_judge(caller) == ("jury(down + up)", True)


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
    rate_next(caller, 20, lambda card: float(card.answer == "yes"))
    # Yet the refusals count in the corrected score, which is thus the same wherever it is shown.
    report = calibration.get_calibration_report(caller, suite="table")
    [summary], [corrected] = report.runs, report.scorers[0].corrected
    assert (corrected.raw, corrected.estimate) == pytest.approx((0.75, summary.corrected.estimate))
    assert corrected.interval == pytest.approx(summary.corrected.interval)

    rate(caller, run["runs"][0], range(44), lambda number: float(number % 4 > 0))
    [judge] = calibration.get_calibration_agreement(caller).rho_per_judge
    assert (judge.n, judge.rho) == (33, None)
    assert calibration.list_default_judges(caller).default_judges == []


@pytest.mark.parametrize(("price", "cost"), [(1, None), (0, 0)])
def test_a_verdict_from_the_cache_does_not_make_its_judge_free(project, caller, price, cost):
    project.serve()
    judge = project.model("judge", price={"input": price, "output": price})
    project.judged_suite(2, models={"target": project.model("target"), "judge": judge})
    project.cli("runs", "delete", project.run()["id"])
    rate(caller, project.run(), range(2))
    assert project.calls("judge") == 2
    assert project.json("ratings", "agreement")["rho_per_judge"][0]["costPerScoreUSD"] == cost
