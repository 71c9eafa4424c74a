import pytest
from sqlalchemy import func, select

from calibrant.features.workspaces.caller import Caller
from calibrant.operations import evaluating, runs, suites
from calibrant.store import tables
from calibrant.store.workspaces import ensure_workspace
from tests.support.project import numbered_tests

SUITE = {
    "name": "support",
    "description": "Two lines,\nwith 中文.",
    "systems": {"old": {"type": "recorded", "answers": "answers.csv"}},
    "scorers": ["exact-match", {"type": "regex", "pattern": "^a", "weight": 2}],
    "threshold": 0.5,
    "tests": [*numbered_tests(2), {"id": "0042", "question": "no", "references": ["1.10"]}],
}


@pytest.fixture
def suite(project):
    project.write("answers.csv", "id,answer\nt0,answer 0\nt1,answer 1\n0042,a\n")
    project.write("suite.yaml", SUITE)
    return project.json("suites", "import", "suite.yaml")


def ids(project, *reference):
    return [test["id"] for test in project.json("suites", "show", *reference)["tests"]]


def test_create_add_edit_list_and_delete(project):
    project.cli("suites", "create", "faq", "--scorer", "numeric", "--threshold", 0)
    project.write("more.jsonl", numbered_tests(3))
    project.cli("suites", "add-tests", "faq", "more.jsonl")
    edited = project.json("suites", "edit", "faq", "--name", "help", "--remove-test", "t1")
    assert (edited["version"], edited["testCount"], edited["spec"]["threshold"]) == (3, 2, 0)
    assert ids(project, "help") == ["t0", "t2"]
    assert ids(project, "help@2") == ["t0", "t1", "t2"]
    assert "help" in project.cli("suites", "list").out
    assert "Question <2>" in project.cli("suites", "show", "help").out
    project.cli("suites", "delete", "help")
    assert project.json("suites", "list")["suites"] == []


@pytest.mark.parametrize("name", ["out.yaml", "out.json"])
def test_export_and_import_round_trip_exactly(project, suite, name):
    project.cli("suites", "export", "support", "--out", name)
    copy = project.json("suites", "import", name, "--workspace", "elsewhere")
    assert copy["spec"] == suite["spec"]
    again = project.cli(
        "suites", "export", "support", "--workspace", "elsewhere", "--format", name[4:]
    )
    assert again.out == (project.folder / name).read_text(encoding="utf-8")
    assert project.json("suites", "import", name, "--replace")["version"] == 1


def test_workspaces_are_apart_until_a_suite_is_copied(project, suite):
    elsewhere = ("--workspace", "elsewhere")
    project.cli("suites", "show", suite["id"], *elsewhere, code=2)
    project.cli("suites", "copy", "support", "--from", "default", *elsewhere)
    project.cli("suites", "delete", "support")
    assert ids(project, "support", *elsewhere) == ["t0", "t1", "0042"]
    run = project.cli("run", "support", *elsewhere, "--json").run
    project.cli("results", run["id"], code=2)


def test_a_run_records_its_version_and_outlives_the_suite(project, suite):
    assert project.run()["suiteVersion"] == 1
    project.write("suite.yaml", SUITE | {"threshold": 0.9})
    assert project.run()["suiteVersion"] == 2
    project.cli("suites", "delete", "support")
    assert len(project.results()) == 3
    project.cli("runs", "delete", "last")
    assert len(project.results()) == 3


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["create", "support"], "already exists"),
        (["import", "suite.yaml"], "already exists"),
        (["add-tests", "support", "more.jsonl"], "'t0' is used by two tests"),
        (["edit", "support", "--remove-test", "t7"], "no test 't7'"),
        (["edit", "support", "--scorer", "numerc"], "Did you mean 'numeric'?"),
        (["edit", "support@1", "--threshold", "1"], "never changes"),
        (["show", "suport"], "Did you mean 'support'?"),
        (["copy", "support", "--from", "nowhere"], "no workspace 'nowhere'"),
    ],
)
def test_a_refused_change_changes_nothing(project, suite, command, message):
    project.write("more.jsonl", [{"id": "new", "question": "q"}, *numbered_tests(1)])
    assert message in project.cli("suites", *command, code=2).err
    assert project.json("suites", "list")["suites"] == [suite]


@pytest.mark.parametrize(
    ("name", "content"),
    [("t.json", '\ufeff [{"input": "q"}]'), ("t.yaml", "# Tests\n---\n- input: q\n")],
)
def test_a_list_of_tests_is_a_table_not_a_broken_suite(project, name, content):
    assert project.json("suites", "import", project.write(name, content))["testCount"] == 1


def test_a_built_in_scorer_is_saved_by_any_name_with_no_search_of_packages(project, monkeypatch):
    monkeypatch.delattr("calibrant.scorers.registry._installed")
    project.cli("suites", "create", "faq", "--scorer", "mrr", "--scorer", "llm-correctness")


def test_adding_stores_each_test_once_and_changes_no_earlier_version_copy_or_run(
    project, any_database
):
    database = any_database
    caller, tests = Caller(ensure_workspace(database, "default")), numbered_tests(7, tags=["a"])

    def add(*numbers):
        suites.add_tests(caller, suite="faq", tests=[tests[number] for number in numbers])

    def held(suite, **page):
        return "".join(case.id[1] for case in suites.list_tests(caller, suite=suite, **page).tests)

    project.write("answers.csv", "id,answer\nt0,answer 0\n")
    systems = {"old": {"type": "recorded", "answers": "answers.csv"}}
    suites.create_suite(caller, name="faq", systems=systems, tests=tests[:1])
    add(1, 2)
    add(3)
    with database.read() as connection:
        counts = (select(func.count()).select_from(t) for t in (tables.tests, tables.amendments))
        assert sum(map(connection.scalar, counts)) == 4
    assert (held("faq@1"), held("faq@2"), held("faq@3")) == ("0", "012", "0123")
    assert (held("faq@2", start=2), held("faq@1", start=2)) == ("2", "")

    copy = suites.copy_suite(caller, suite="faq", name="copy")
    add(4)
    assert suites.edit_suite(caller, suite="copy").version == copy.version
    add(5)
    [run] = evaluating.multi_release_run(caller, suite="faq").runs
    add(6)
    assert (held("copy"), held("faq")) == ("0123", "0123456")
    assert len(runs.list_results(caller, run=run.id, tag="a").results) == 6
