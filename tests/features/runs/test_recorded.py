import pytest

from tests.support.project import numbered_tests


@pytest.fixture(autouse=True)
def _suite(project):
    systems = {"old": {"type": "recorded", "answers": "answers.csv"}}
    project.write("suite.yaml", {"tests": numbered_tests(3), "systems": systems})


def test_answers_match_by_id_and_a_missing_one_is_an_error(project):
    project.write("answers.csv", "id,answer\nt2,answer 2\nt0,nope\nt9,stray\n")
    ended = project.cli("run", "suite.yaml", "--json")
    assert [result["score"] for result in project.results()] == [0, None, 1]
    assert ended.run["errorCount"] == 1
    assert "no answer for 1 of 3 tests" in ended.err
    assert "'t9'" in ended.err


def test_answers_without_ids_match_by_question(project):
    project.write("answers.csv", "question,answer\nQuestion <1>,answer 1\n")
    project.run("--repeats", 2)
    assert [result["score"] for result in project.results()] == [None, None, 1, 1, None, None]


@pytest.mark.parametrize(
    ("rows", "message"), [("t0,a\nt0,b\n", "t0"), ("1,a\n2,b\n", "no answer belongs to a test")]
)
def test_answers_that_cannot_be_placed_are_refused(project, rows, message):
    project.write("answers.csv", f"id,answer\n{rows}")
    assert message in project.cli("run", "suite.yaml", code=2).err
