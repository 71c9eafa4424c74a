import shutil

import pytest

from tests.support.project import finish, numbered_tests

QUESTION = "How long are returns open?"


def rag_suite(project, **settings):
    system = {"type": "rag", "documents": "docs", **settings}
    tests = [{"question": QUESTION, "references": ["30 days"]}]
    project.write("suite.yaml", {"tests": tests, "systems": {"docs": system}})


@pytest.fixture
def two_releases(project):
    project.write("docs/returns.md", "# Policy\n\nReturns are open for 30 days.\n")
    project.write("docs/old.md", "Nothing much.")
    rag_suite(project)
    project.run()
    project.write("docs/returns.md", "# Policy\n\nReturns are open for 14 days.\n")
    (project.folder / "docs/old.md").rename(project.folder / "docs/new.md")
    rag_suite(project, k=2)
    project.run()


def states(project):
    return {each["id"]: each["isActive"] for each in project.json("releases", "list")["releases"]}


def test_a_change_makes_a_version_and_only_the_first_is_active_unasked(project, two_releases):
    assert project.run()["release"] == "docs@2"
    assert states(project) == {"docs@1": True, "docs@2": False}
    asked = project.cli("ask", QUESTION)
    assert "30 days" in asked.out
    assert "docs@2 is newer" in asked.err
    assert "k: 2" in project.cli("releases", "show", "docs@2").out


def test_a_release_answers_from_its_own_documents_whatever_became_of_them(project, two_releases):
    shutil.rmtree(project.folder / "docs")
    project.cli("clear-cache")
    reply = project.json("ask", "docs@2", QUESTION)
    assert "14 days" in reply["answer"]
    assert (reply["releaseSlugVersion"], reply["contexts"][0]["doc"]) == ("docs@2", "returns.md")
    runs = project.json("run", "suite.yaml", "--release", "docs", "--system", "docs@2")["runs"]
    assert [(run["system"], run["score"]) for run in runs] == [("docs@1", 1), ("docs@2", 0)]
    assert list(states(project)) == ["docs@1", "docs@2"]


def test_rolling_back_undoes_activations_one_by_one(project, two_releases):
    rag_suite(project, k=3)
    project.cli("releases", "activate", "docs@2")
    project.cli("releases", "activate", "docs@2")
    project.cli("releases", "create", "suite.yaml", "--activate")
    assert states(project)["docs@3"]
    assert [project.json("releases", "rollback", "docs")["id"] for _ in "ab"] == [
        "docs@2",
        "docs@1",
    ]
    assert "none to go back to" in project.cli("releases", "rollback", "docs", code=2).err


def test_the_diff_shows_settings_and_documents(project, two_releases):
    diff = project.json("releases", "diff", "docs@1", "docs@2")
    assert [(each["key"], each["before"], each["after"]) for each in diff["settings"]] == [
        ("k", 4, 2)
    ]
    changes = {each["doc"]: each["change"] for each in diff["documents"]}
    assert changes == {"new.md": "added", "old.md": "removed", "returns.md": "changed"}
    assert "+Returns are open for 14 days." in project.cli("releases", "diff", "docs@2").out


def test_a_release_keeps_its_model_though_the_alias_moves(project):
    project.serve()
    systems = {"bot": {"type": "chat", "model": "m", "prompt": "Be\nbrief."}}
    project.judged_suite(
        1, models={"m": project.model("small")}, systems=systems, judge=None, scorers=[]
    )
    project.run()
    systems["bot"]["prompt"] = "Be\nkind."
    project.judged_suite(1, models={"m": project.model("judge")}, systems=systems, judge="m")
    project.server.requests.clear()
    project.run("--release", "bot@1")
    assert [request.model for request in project.server.requests] == ["small", "judge"]
    project.cli("releases", "create", "suite.yaml")
    shown = project.cli("releases", "diff", "bot@2").out
    assert 'model.model: "small" -> "judge"' in shown
    assert "+kind." in shown


def test_changed_code_is_a_new_release_and_cannot_pass_for_the_old(project):
    systems = {"app": {"type": "python", "target": "bot:answer"}}
    project.write("suite.yaml", {"tests": numbered_tests(1), "systems": systems})
    project.write("bot.py", "def answer(question):\n    return 'first'\n")
    project.run()
    project.write("bot.py", "def answer(question):\n    return 'the second'\n")
    assert finish(project.spawn("run", "suite.yaml", "--json")).run["release"] == "app@2"
    assert "has changed since it was released" in project.cli("ask", "app", "Hi", code=2).err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["ask", "docs@9", "Hi"], "Choose from: docs@1, docs@2"),
        (["ask", "dcos", "Hi"], "Did you mean 'docs'?"),
        (["ask", "When", "do", "you", "open"], "in quotes"),
        (["ask", "docs"], "Add the question"),
        (["ask", " "], "question is empty"),
        (["releases", "rollback", "docs@2"], "is not active"),
        (["ask", "Hi", "--workspace", "other"], "no release yet"),
    ],
)
def test_mistakes_are_named(project, two_releases, command, message):
    assert message in project.cli(*command, code=2).err


def test_a_local_models_folder_is_relative_to_the_suite(project):
    project.write("evals/docs/a.md", "Some text.")
    model = project.write("evals/model/config.json", {}).parent
    system = {"type": "rag", "documents": "docs", "retrieval": "dense", "embedding": "local:model"}
    project.write("evals/suite.yaml", {"systems": {"docs": system}})
    [release] = project.json("releases", "create", "evals/suite.yaml")["releases"]
    assert release["setup"]["models"]["local:model"]["model"] == f"local:{model.resolve()}"


def test_another_spelling_makes_no_release_and_no_difference(project):
    project.write("A/returns.md", "Returns are open for 30 days.")
    project.write("B/hours.md", "The shop opens at nine.")
    cuts = [{"doc": "hours.md", "span": [0, 3]}, {"doc": "returns.md", "span": [0, 3]}]
    rag_suite(project, documents=["A", "B"], exclusions=cuts)
    project.run()
    documents = ["./A/", str(project.folder / "B"), "A"]
    respelled = {"documents": documents, "chunk_overlap": 200, "exclusions": cuts[::-1]}
    rag_suite(project, **respelled)
    assert project.run()["release"] == "docs@1"
    rag_suite(project, **respelled, k=2)
    project.run()
    diff = project.json("releases", "diff", "docs@1", "docs@2")
    assert ([each["key"] for each in diff["settings"]], diff["documents"]) == (["k"], [])
