import pytest

from tests.support.model_server import verdict

TABLE = """\
Bot,Question,Expected answer,Answer
old,Capital of France?,Paris,Lyon
old,Capital of Italy?,Rome,Rome
new,Capital of Italy?,Rome,It is Rome.
new,Capital of France?,Paris,Paris
"""


def test_by_makes_a_run_for_each_value_paired_by_question(project):
    project.write("table.csv", TABLE)
    runs = project.json("grade", "table.csv", "--by", "bot")["runs"]
    assert [(run["system"], run["score"]) for run in runs] == [("new", 1), ("old", 0.5)]
    comparison = project.json("compare", "new", "old")
    assert (comparison["difference"], comparison["pairCount"]) == (0.5, 2)
    assert comparison["improvements"][0]["question"] == "Capital of France?"


def test_a_table_is_one_run_and_takes_a_scorer_with_options(project):
    project.write("table.csv", TABLE)
    run = project.cli(
        "grade", "table.csv", "--scorer", "{type: regex, pattern: ^It}", "--limit", 3, "--json"
    ).run
    assert (run["system"], run["testCount"], run["passedCount"]) == ("table", 3, 1)


def test_the_judge_may_come_from_the_project_and_never_learns_the_system(project):
    server = project.serve(lambda request: verdict(0.5))
    project.write("table.csv", TABLE.replace("old", "Zanzibar"))
    project.write(
        "calibrant.toml", f'judge = "j"\n[models.j]\nmodel = "j"\nbase_url = "{server.base_url}"\n'
    )
    runs = project.json("grade", "table.csv", "--by", "Bot", "--scorer", "llm-correctness")["runs"]
    assert [run["score"] for run in runs] == [0.5, 0.5]
    assert not [request for request in server.requests if "Zanzibar" in request.text]


def test_a_column_with_a_value_for_each_row_is_no_system(project):
    rows = [{"question": "q", "reference": "a", "answer": "a", "n": n} for n in range(101)]
    project.write("table.jsonl", rows)
    assert "more than 100 values" in project.cli("grade", "table.jsonl", "--by", "n", code=2).err


def test_five_real_systems_are_ranked(project, shared_data):
    table = shared_data / "evouna" / "data.jsonl"
    runs = project.json("grade", table, "--scorer", "answer-match", "--by", "system")["runs"]
    assert [run["scoredCount"] for run in runs] == [500] * 5
    assert {run["system"] for run in runs[:2]} == {"gpt4", "newbing"}  # As people ranked them.
    assert project.json("compare", runs[0]["id"], runs[-1]["id"])["verdict"] == "better"


def test_a_limit_takes_the_same_questions_from_every_system(project):
    project.write("table.csv", TABLE)
    outcome = project.json("grade", "table.csv", "--by", "Bot", "--limit", 1)
    assert outcome["comparisons"][0]["pairCount"] == 1


def test_copies_of_a_question_are_one_cluster(project):
    rows = [{"question": f"Q{n}?", "reference": "yes", "answer": "yes"} for n in range(3)]
    project.write("once.jsonl", rows)
    project.write("often.jsonl", rows * 20)
    once, often = (project.cli("grade", f"{n}.jsonl", "--json").run for n in ("once", "often"))
    assert often["interval"] == pytest.approx(once["interval"])


def test_a_report_never_replaces_a_table(project):
    table = project.write("table.csv", TABLE)
    for _ in range(2):
        project.cli("grade", table, "--report", "out.csv", "--report", "out.json")
    assert "not one of Calibrant's" in project.cli("grade", table, "--report", table, code=2).err
    project.cli("report", "--out", table, code=2)
    assert table.read_text() == TABLE


def test_a_report_with_repeats_is_graded_as_the_run_that_it_came_from(project):
    answers = {"old": ["Paris", "Lyon", "Rome", "Rome"], "new": ["Paris", "Paris", "Rome", "Rome"]}
    tests = [("a,1,France?", "Paris"), ("a,2,France?", "Paris")]
    tests += [("b,1,Italy?", "Rome"), ("b,2,Italy?", "Rome")]
    rows = [
        f"{system},{test},{reference},{answer}\n"
        for system, given in answers.items()
        for (test, reference), answer in zip(tests, given, strict=True)
    ]
    project.write("table.csv", "system,id,Repeat,question,reference,answer\n" + "".join(rows))
    for arguments in (["table.csv", "--report", "report.csv"], ["report.csv"]):
        runs = project.json("grade", *arguments, "--by", "system")["runs"]
        found = [(run["system"], run["testCount"], run["repeats"], run["score"]) for run in runs]
        assert found == [("new", 2, 2, 1), ("old", 2, 2, 0.75)]
    assert [result["answer"] for result in project.results("old")] == answers["old"]
    assert "--by" in project.cli("grade", "report.csv", code=2).err


@pytest.mark.parametrize(("second", "is_noted"), [("Why?", True), ("How?", False)])
def test_a_column_of_categories_is_not_taken_for_systems_in_silence(project, second, is_noted):
    project.write("t.csv", f"question,reference,answer,Kind\nHow?,a,a,x\n{second},a,b,y\n")
    assert ("--column tags=Kind" in project.cli("grade", "t.csv", "--by", "Kind").err) == is_noted


def test_a_scorer_that_no_test_gives_a_source_points_to_the_unread_columns(project):
    project.write("t.csv", "question,reference,answer,contexts,Source\nHow?,a,a,a,a.md\n")
    ended = project.cli("grade", "t.csv", "--scorer", "answer-match", "--scorer", "context-hit")
    assert "If one of 'Source' holds the documents' names, use --column doc=NAME" in ended.err
