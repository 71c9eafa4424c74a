"""Gates through the command line, with baselines from this store and from another."""

import json

import pytest

from tests.support.model_server import Reply, verdict
from tests.support.project import number_in, numbered_tests, well_behaved


def script(request):
    if request.model.startswith("judge"):
        return verdict(0 if "garbled" in request.text else 1)
    return "garbled" if "Be bad" in request.text else f"answer {number_in(request)}"


def bot(prompt):
    return {"type": "chat", "model": "target", "prompt": prompt}


@pytest.fixture
def baseline(project):
    project.serve(script)
    project.judged_suite(20)
    return project.run("--report", "baseline.json")


def test_a_regression_fails_with_its_reasons(project, baseline):
    project.run("--baseline", baseline["id"])
    project.judged_suite(20, systems={"bot": bot("Be bad")})
    ended = project.cli("run", "suite.yaml", "--baseline", "last", "--json", code=1)
    [gate] = ended.json["gates"]
    assert gate["comparison"]["verdict"] == "worse"
    assert gate["reasons"][0] in ended.err


def test_a_margin_fails_on_too_little_evidence(project, baseline):
    project.run("--baseline", baseline["id"], "--margin", 0.01, code=1)
    project.cli("gate", "last", "--baseline", baseline["id"], "--margin", 0.5)


def test_a_baseline_travels_to_another_store_in_a_json_report(project, baseline, monkeypatch):
    results = project.results(baseline)
    monkeypatch.setenv("CALIBRANT_HOME", str(project.folder / "next-job"))
    project.judged_suite(20, systems={"bot": bot("Be bad")})
    candidate = project.run("--baseline", "baseline.json", "--report", "junit.xml", code=1)
    assert "<failure" in (project.folder / "junit.xml").read_text()
    assert project.results(baseline) == results
    assert project.json("compare", "last", "baseline.json")["difference"] == -1
    assert project.json("runs", "show", "last")["id"] == candidate["id"]
    assert len(project.json("runs")["runs"]) == 2


def test_a_baseline_is_re_scored_when_the_rubric_has_changed(project, baseline):
    project.judged_suite(20, scorers=[{"type": "llm-rubric", "rubric": "It is kind."}])
    project.server.requests.clear()
    outcome = project.json("run", "suite.yaml", "--baseline", baseline["id"], "--no-cache")
    assert (project.calls("target"), project.calls("judge")) == (20, 40)
    assert outcome["gates"][0]["comparison"]["pairCount"] == 20
    assert project.json("runs", "show", "last")["id"] == outcome["runs"][0]["id"]


def test_a_re_scored_baseline_keeps_the_tests_whose_spacing_changed(project):
    project.serve()
    tests = numbered_tests(4)
    project.judged_suite(tests, scorers=["exact-match"])
    baseline = project.run()
    respaced = [test | {"question": test["question"] + "\n"} for test in tests]
    project.judged_suite(respaced, scorers=["answer-match"])
    outcome = project.cli("run", "suite.yaml", "--baseline", baseline["id"], "--json", code=None)
    assert outcome.json["gates"][0]["comparison"]["pairCount"] == 4


def test_a_baseline_is_re_scored_when_the_server_has_swapped_the_judge(project, baseline):
    project.server.script = lambda request: Reply(well_behaved(request), model="judge-2027")
    outcome = project.json("run", "suite.yaml", "--baseline", baseline["id"], "--no-cache")
    assert outcome["gates"][0]["comparison"]["disclosure"]["judges"] == ["judge-2027"]


def test_a_baseline_is_held_to_the_references_of_today(project):
    project.serve()
    project.judged_suite(20, scorers=["exact-match"])
    baseline = project.run()
    project.judged_suite(numbered_tests(20, references=["other"]), scorers=["exact-match"])
    assert project.run("--baseline", baseline["id"])["score"] == 0


def test_re_scoring_a_baseline_is_under_the_same_cap(project, baseline):
    models = {name: project.model(name, max_output_tokens=5) for name in ("target", "judge")}
    project.server.script = lambda request: Reply(script(request), usage=None)
    project.judged_suite(20, models=models, scorers=["llm-relevance"])
    cap = project.run("--no-cache")["costUSD"] * 1.3
    flags = ["--baseline", baseline["id"], "--no-cache", "--max-cost", cap]
    ended = project.cli("run", "suite.yaml", *flags, code=3)
    assert "its gate has no verdict" in ended.err
    assert sum(run["costUSD"] for run in project.json("runs", "--limit", 2)["runs"]) <= cap


def test_one_system_can_be_the_baseline_of_those_beside_it(project):
    project.serve(script)
    project.judged_suite(20, systems={"old": bot("Be good"), "new": bot("Be bad")})
    [gate] = project.json("run", "suite.yaml", "--baseline", "old", code=1)["gates"]
    assert gate["system"] == "new"


def test_a_baseline_of_other_tests_is_refused_before_any_call(project, baseline):
    project.judged_suite([{"id": "x", "question": "Question <1>", "references": ["a"]}])
    calls = project.calls()
    ended = project.cli("run", "suite.yaml", "--baseline", baseline["id"], code=2)
    assert "no test in common" in ended.err
    assert project.calls() == calls


def test_a_damaged_report_is_refused(project, baseline):
    report = json.loads((project.folder / "baseline.json").read_text())
    report["runs"][0]["id"] = "run_other"
    report["runs"][0]["results"].pop()
    project.write("short.json", report)
    project.write("summary.json", {"runs": [baseline]})
    for name, message in (("short", "one result for each"), ("summary", "not a whole JSON report")):
        assert message in project.cli("compare", "last", f"{name}.json", code=2).err


def test_cached_verdicts_of_a_replaced_judge_cannot_make_a_broken_system_look_better(project):
    def judged_by(name, score, broken):
        def reply(request):
            if request.model == "judge":
                return Reply(verdict(0.7 if "garbled" in request.text else score), model=name)
            return "garbled" if broken and number_in(request) % 2 else well_behaved(request)

        return reply

    server = project.serve(judged_by("judge-old", 0.6, broken=False))
    project.judged_suite(40)
    baseline = project.run()
    server.script = judged_by("judge-new", 1, broken=True)
    outcome = project.json("run", "suite.yaml", "--baseline", baseline["id"], code=1)
    [gate], [run] = outcome["gates"], outcome["runs"]
    assert (gate["runId"], gate["comparison"]["difference"]) == (run["id"], pytest.approx(-0.15))
    assert "graded differently" in project.cli("compare", run["id"], baseline["id"], code=2).err
    assert project.run()["byScorer"][0]["judges"] == ["judge-new"]


def test_a_baseline_that_loses_its_verdicts_in_re_scoring_gives_no_pass(project, baseline):
    def half_broken(request):
        if request.model == "target":
            return "garbled" if number_in(request) % 2 else well_behaved(request)
        return (
            "Hm." if number_in(request) % 2 and "garbled" not in request.text else script(request)
        )

    project.server.script = half_broken
    project.judged_suite(20, scorers=["llm-relevance"])
    ended = project.cli("run", "suite.yaml", "--baseline", baseline["id"], code=3)
    assert "10 of its answers got no usable verdict" in ended.err


def test_tests_that_are_not_held_against_the_baseline_are_counted(project, baseline):
    project.judged_suite(25)
    assert "Only 20 of the 25" in project.cli("run", "suite.yaml", "--baseline", "last").err


def test_a_baseline_is_re_scored_once_for_all_candidates(project, baseline):
    project.judged_suite(20, scorers=["llm-relevance"], systems={"a": bot("A"), "b": bot("B")})
    project.server.requests.clear()
    project.cli("run", "suite.yaml", "--baseline", baseline["id"], "--no-cache")
    assert project.calls("judge") == 60


def test_a_baseline_whose_questions_all_changed_is_refused_before_any_call(project, baseline):
    project.judged_suite(numbered_tests(20, question="Question <1> reworded"))
    project.server.requests.clear()
    project.cli("run", "suite.yaml", "--baseline", baseline["id"], code=2)
    assert project.calls() == 0


def test_a_system_that_stops_reporting_contexts_fails_and_another_without_any_passes(project):
    row = {"question": "When?", "answer": "It opens at nine.", "reference": "nine"}
    scorers = ("--scorer", "answer-match", "--scorer", "grounded")
    project.write("app.jsonl", [row | {"contexts": ["It opens at nine."]}])
    project.cli("grade", "app.jsonl", *scorers, "--report", "baseline.json")
    gate = (*scorers, "--baseline", "baseline.json")
    project.cli("grade", "app.jsonl", *gate)

    project.write("app.jsonl", [row])
    [verdict] = project.json("grade", "app.jsonl", *gate, code=1)["gates"]
    [reason] = verdict["reasons"]
    assert "so grounded checked nothing" in reason
    project.write("other.jsonl", [row])
    project.cli("grade", "other.jsonl", *gate)

    project.serve(lambda request: row["answer"])
    tests = [{"question": "When?", "references": ["nine"]}]
    project.judged_suite(tests, systems={"app": bot("Hi")}, scorers=["answer-match", "grounded"])
    project.run("--baseline", "baseline.json")
