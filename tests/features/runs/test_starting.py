import pytest

from tests.support.model_server import Reply, error, verdict
from tests.support.project import number_in, numbered_tests, well_behaved


def test_a_run_asks_judges_and_reports(project):
    project.serve()
    project.judged_suite(4)
    run = project.run()
    assert run["status"] == "completed"
    assert (run["system"], run["score"], run["testCount"], run["scoredCount"]) == ("bot", 1, 4, 4)
    assert (run["unscoredCount"], run["errorCount"], run["refusalCount"]) == (0, 0, 0)
    assert 0 < run["interval"][0] < run["interval"][1] == 1
    assert run["costUSD"] == pytest.approx(8 * (10 * 1 + 5 * 2) / 1e6)
    first = project.results(run)[0]
    assert (first["testId"], first["answer"], first["contexts"]) == ("t0", "answer 0", [])
    assert first["scores"]["llm-correctness"]["judge"] == "judge"


def test_the_default_scorers_depend_on_the_judge(project):
    project.serve()
    project.judged_suite(1, scorers=[])
    assert project.json("estimate", "suite.yaml")["judgeCalls"] == 3
    project.judged_suite(1, scorers=[], judge=None)
    assert [scorer["key"] for scorer in project.run()["scorers"]] == ["answer-match"]


def test_systems_run_side_by_side_within_one_concurrency(project):
    server = project.serve(lambda request: Reply(well_behaved(request), delay=0.05))
    systems = {name: {"type": "chat", "model": "target", "prompt": name} for name in "ab"}
    project.judged_suite(6, systems=systems, scorers=["answer-match"])
    outcome = project.json("run", "suite.yaml", "--concurrency", 4)
    assert [run["system"] for run in outcome["runs"]] == ["a", "b"]
    assert server.peak_concurrency == 4
    assert {request.text[0] for request in server.requests[:4]} == {"a", "b"}
    assert outcome["comparisons"][0]["pairCount"] == 6


def test_limit_and_tag_filters(project):
    project.serve()
    tests = numbered_tests(6)
    for test, tags in zip(tests, (["a"], ["A", "slow"], ["b"], ["a"], ["a"], []), strict=True):
        test["tags"] = tags
    project.judged_suite(tests)
    run = project.run("--tag", "a", "--exclude-tag", "slow", "--limit", 2)
    assert [result["testId"] for result in project.results(run)] == ["t0", "t3"]
    assert "Choose from: a, b, slow" in project.cli("run", "suite.yaml", "--tag", "c", code=2).err


def test_a_model_can_be_asked_directly_on_a_bare_table(project):
    project.serve()
    project.write("tests.csv", "Ask,Gold\nQuestion <1>,answer 1\n")
    project.write(
        "calibrant.toml", f'[models.small]\nmodel = "x"\nbase_url = "{project.server.base_url}"\n'
    )
    columns = ["--column", "question=Ask", "--column", "references=Gold"]
    ended = project.cli("run", "tests.csv", "--system", "small", *columns, "--json")
    assert (ended.run["score"], ended.run["costUSD"]) == (1, None)
    assert "price of 'x' is not known" in ended.err


def test_paths_are_relative_to_the_file_that_names_them(project):
    project.write("evals/suite.yaml", {"tests": "tests.jsonl"})
    project.write("evals/tests.jsonl", numbered_tests(1))
    project.write("answers.csv", "id,answer\nt0,answer 0\n")
    project.write("calibrant.toml", '[systems.old]\ntype = "recorded"\nanswers = "answers.csv"\n')
    assert project.cli("run", "evals/suite.yaml", "--json").run["score"] == 1


def test_failed_verdicts_are_counted_and_cannot_pass_a_gate(project):
    def script(request):
        is_hard = request.model == "judge" and number_in(request) >= 2
        return "I would rather not say." if is_hard else well_behaved(request)

    project.serve(script)
    project.judged_suite(4)
    assert "2 of 4 scored" in project.cli("run", "suite.yaml").out
    run = project.run("--fail-under", 0.7, code=1)
    assert (run["score"], run["scoredCount"], run["unscoredCount"]) == (1, 2, 2)


def test_nothing_scored_exits_3_with_null_numbers(project):
    project.serve(lambda request: error(400, "No."))
    project.judged_suite(2)
    run = project.run(code=3)
    assert (run["score"], run["interval"], run["errorCount"]) == (None, None, 2)


def test_a_request_that_is_never_answered_times_out_alone(project):
    project.serve(lambda r: Reply(hang=True) if number_in(r) == 3 else well_behaved(r))
    project.judged_suite(4)
    run = project.run("--timeout", 1.5)
    assert (run["scoredCount"], run["errorCount"]) == (3, 1)


@pytest.mark.parametrize("text", ["{{ 2+3 }}", "{% if", "{question}", "${HOME}", "[bold]x[/bold]"])
def test_text_reaches_system_judge_and_screen_as_written(project, text):
    server = project.serve(lambda r: verdict(0) if r.model == "judge" else f"A {text}")
    project.judged_suite([{"question": f"Q {text}", "references": ["r"]}])
    screen = project.cli("run", "suite.yaml").out
    asked, judged = (request.text for request in server.requests)
    assert asked == f"Q {text}"
    for shown in (judged, screen, project.cli("results", "last").out):
        assert f"Q {text}" in shown
        assert f"A {text}" in shown


def test_nul_and_lone_surrogates_are_stored(project):
    project.write("bot.py", "def answer(q):\n    return 'a\\0b \\ud83d'\n")
    systems = {"bot": {"type": "python", "target": "bot:answer"}}
    project.write("suite.yaml", {"tests": numbered_tests(1), "systems": systems})
    assert project.results(project.run())[0]["answer"] == "a\0b ?"


def test_a_key_reaches_neither_the_store_nor_a_report(project, monkeypatch):
    key = "sk-very-secret-0123456789"
    monkeypatch.setenv("THE_KEY", key)
    project.serve(lambda r: error(400, f"Bad: {key}") if number_in(r) else well_behaved(r))
    models = {name: project.model(name, api_key_env="THE_KEY") for name in ("target", "judge")}
    project.judged_suite(2, models=models)
    ended = project.cli("run", "suite.yaml", "--report", "r.json", "--report", "r.html")
    assert key in project.server.requests[0].headers["Authorization"]
    assert key not in ended.out + ended.err
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if key.encode() in path.read_bytes()]
