import pytest

from tests.support.project import numbered_tests


@pytest.fixture
def last_lacks_reference(project):
    project.serve()
    tests = numbered_tests(50)
    del tests[-1]["references"]
    return tests


def test_a_test_that_nothing_can_score_is_named_before_any_call(project, last_lacks_reference):
    project.judged_suite(last_lacks_reference)
    ended = project.cli("run", "suite.yaml", "--json", code=2)
    assert "suite.yaml: no scorer can grade 1 of 50 tests: 't49'" in ended.err
    assert ended.json["error"]["field"] == "tests"
    assert project.calls() == 0
    assert project.json("runs") == {"runs": [], "nextStart": None}
    assert project.run("--allow-unscorable")["unscoredCount"] == 1


def test_the_count_to_be_skipped_is_shown_first(project, last_lacks_reference):
    project.judged_suite(last_lacks_reference, scorers=["answer-match", "llm-relevance"])
    ended = project.cli("run", "suite.yaml", "--json")
    assert "answer-match will be skipped on 1 of 50 tests" in ended.err
    assert ended.run["scoredCount"] == 50


@pytest.mark.parametrize(
    ("keys", "flags", "message"),
    [
        ({"scorers": ["llm-corectness"]}, [], "Did you mean 'llm-correctness'?"),
        ({"scorers": ["llm-faithfulness"]}, [], "retrieves no contexts"),
        ({"judge": None}, [], "needs a judge"),
        ({"judge": "jugde"}, [], "Did you mean 'judge'?"),
        ({"systems": {}}, [], "names no system"),
        ({"tests": []}, [], "has no tests"),
        ({"tests": "absent.csv"}, [], "absent.csv"),
        ({"threshhold": 1}, [], "threshold"),
        ({}, ["--system", "bto"], "Choose from: bot"),
        ({}, ["--baseline", "run_000000000000"], "There is no run"),
        ({}, ["--margin", "0.1"], "Add --baseline"),
        ({}, ["--report", "out.docx"], "does not tell the report's format"),
        ({}, ["--report", "suite.yaml/out.html"], "cannot be written"),
        ({}, ["--max-cost", "nan"], "max"),
        ({}, ["--rpm", "0"], "rpm"),
        ({}, ["--column", "question"], "FIELD=NAME"),
    ],
)
def test_bad_input_exits_2_before_any_call(project, keys, flags, message):
    project.serve()
    project.judged_suite(**keys)
    assert message in project.cli("run", "suite.yaml", *flags, code=2).err
    assert project.calls() == 0


def test_a_missing_key_stops_a_run_but_not_an_estimate(project):
    project.serve()
    judge = project.model("judge", api_key_env="CALIBRANT_TEST_UNSET_KEY")
    project.judged_suite(models={"target": project.model("target"), "judge": judge})
    assert "CALIBRANT_TEST_UNSET_KEY" in project.cli("run", "suite.yaml", code=2).err
    assert project.json("estimate", "suite.yaml")["judgeCalls"] == 4
    assert project.calls() == 0


def test_a_cap_is_refused_while_a_price_is_unknown(project):
    project.serve()
    judge = project.model("judge", price=None)
    project.judged_suite(models={"target": project.model("target"), "judge": judge})
    assert "a cap cannot be kept" in project.cli("run", "suite.yaml", "--max-cost", 1, code=2).err
    assert project.calls() == 0
    assert project.run()["costUSD"] is None


def test_answers_with_no_references_are_pointed_to_a_judge(project):
    project.write("chat.csv", "Customer Question,Bot Response\nOpen?,Yes\nWhen?,At nine\n")
    refusal = project.cli("grade", "chat.csv", code=2).err
    assert refusal.startswith("Error: chat.csv: no scorer can grade 2 of 2 tests. answer-match")
    assert "--judge" in refusal


def test_a_column_that_may_hold_the_references_is_named(project):
    project.write("chat.csv", "Question,Reply,Per KB\nOpen?,Yes,Yes\nWhen?,At nine,\n")
    assert "If one of 'Per KB' holds the right" in project.cli("grade", "chat.csv", code=2).err
    refusal = project.cli("grade", "chat.csv", "--column", "references=Per KB", code=2).err
    assert "(test 2, 'When?')" in refusal
    assert "--column" not in refusal


def test_tags_that_differ_only_in_case_are_pointed_out(project):
    project.write("chat.csv", "question,answer,reference,tags\na,x,x,Bills\nb,x,x,bills;shop\n")
    assert "scored apart: 'Bills' and 'bills'. Spell" in project.cli("grade", "chat.csv").err
