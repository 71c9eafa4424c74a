"""The command line with --server."""

import json
import signal
import socket

import pytest

from calibrant.interfaces.cli.uploading import STAND_INS
from calibrant.operations.catalogue import CATALOGUE
from tests.support.project import finish, numbered_tests
from tests.support.server import Server

BOTS = """
def good(question):
    return "answer " + question.strip("Question <>")

def bad(question):
    return "no idea"
"""
SYSTEM = '[systems.{0}]\ntype = "python"\ntarget = "remote_bots:{0}"\n'


def set_up(folder):
    (folder / "remote_bots.py").write_text(BOTS)
    (folder / "calibrant.toml").write_text(SYSTEM.format("good") + SYSTEM.format("bad"))


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    set_up(folder)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("CALIBRANT_HOME", str(folder / ".calibrant"))
        monkeypatch.delenv("CALIBRANT_DATABASE_URL", raising=False)
        with Server(folder, worker=True) as server:
            yield server


@pytest.fixture
def server(shared_server, project, monkeypatch):
    monkeypatch.setenv("CALIBRANT_SERVER", shared_server.url)
    monkeypatch.setenv("CALIBRANT_API_KEY", shared_server.key(project.folder.name))
    return shared_server


def write_suite(project, count, **keys):
    project.write("tests.jsonl", numbered_tests(count))
    suite = {"name": "support", "tests": "tests.jsonl", "scorers": ["exact-match"]}
    project.write("suite.yaml", suite | keys)


def findings(document):
    """Without what differs from one run to the next."""
    if isinstance(document, list):
        return list(map(findings, document))
    if isinstance(document, dict):
        passing = ("createdAt", "finishedAt", "medianLatencyMs", "latencyMs", "escrow", "suiteId")
        return {key: findings(value) for key, value in document.items() if key not in passing}
    return "RUN" if isinstance(document, str) and document.startswith("run_") else document


@pytest.mark.parametrize("count", [3, 12])
@pytest.mark.parametrize(
    ("gate", "code"), [((), 0), (("--fail-under", 0.5), 1), (("--baseline", "bad"), 0)]
)
def test_a_run_gives_what_it_gives_here(project, server, count, gate, code):
    write_suite(project, count)
    there = project.json("run", "suite.yaml", *gate, "--report", "r.md", code=code)
    assert not (project.folder / ".calibrant").exists()
    assert "good" in (project.folder / "r.md").read_text()
    set_up(project.folder)
    here = project.json("run", "suite.yaml", *gate, "--server", "", code=code)
    assert findings(there) == findings(here)
    assert [run["score"] for run in there["runs"]] == [1, 0]


def test_a_baseline_is_a_local_report_or_what_last_meant_before_the_run(project, server):
    write_suite(project, 12)
    set_up(project.folder)
    project.run("--system", "good", "--report", "main.json", "--server", "")
    project.run("--system", "bad", "--baseline", "main.json", code=1)
    project.run("--system", "good")
    project.run("--system", "bad", "--baseline", "last", code=1)
    assert project.json("compare", "bad", "main.json")["verdict"] == "worse"
    assert project.run("--system", "good", "--resume")["status"] == "completed"
    assert project.cli("rescore", "bad", "--scorer", "answer-match", "--json").run["score"] == 0
    assert len(project.results()) == 12


@pytest.mark.parametrize("count", [2, 12])
def test_a_table_is_graded_as_it_is_here(project, server, count):
    lines = ["Title", "Ask;Expected;Answer;Bot;Context;Note"]
    for n in range(count):
        lines += [f"Q{n};00{n};;worse;;a", f"Q{n};00{n};00{n};better;See 00{n};b"]
    project.write("answers.csv", "\n".join(lines))
    command = ["grade", "answers.csv", "--by", "bot", "--column", "question=Ask"]
    there, here = (
        findings([project.json(*command, *where), project.json("results", "better", *where)])
        for where in ([], ["--server", ""])
    )
    assert there == here
    assert [run["system"] for run in there[0]["runs"]] == ["better", "worse"]


def test_suites_are_sent_from_files_and_an_estimate_leaves_none(project, server):
    write_suite(project, 3)
    assert project.json("estimate", "suite.yaml")["targetCalls"] == 6
    assert project.json("suites", "list")["suites"] == []
    project.cli("suites", "import", "suite.yaml", "--name", "kept")
    project.write("more.csv", "Ask,Reference\nWhich code?,0042\n")
    added = project.cli("suites", "add-tests", "kept", "more.csv", "--column", "question=Ask")
    assert added.out == "Saved the suite 'kept': version 2, 4 tests.\n"
    assert project.json("suites", "export", "kept")["tests"][3]["references"] == ["0042"]
    assert len(project.json("releases", "create", "suite.yaml")["releases"]) == 2
    assert project.json("ask", "good", "5")["answer"] == "answer 5"
    assert project.json("runs", "show", "nobody", code=2)["error"]["code"] == "not_found"


def test_a_run_in_the_background_is_not_followed(project, server):
    write_suite(project, 3)
    assert project.run("--system", "good", "--background")["status"] in ("queued", "running")


def test_documents_are_uploaded_once(project, server):
    project.write("docs/eu/city.md", "The capital of France is Paris, which has 20 districts.")
    tests = [{"question": "What is the capital of France?", "references": ["Paris"]}]
    systems = {"docs": {"type": "rag", "documents": "docs/"}}
    write_suite(project, 0, tests=tests, systems=systems, scorers=["answer-match"])
    first, second = (project.cli("run", "suite.yaml", "--json") for _ in range(2))
    assert ("uploaded" in first.err, "uploaded" in second.err) == (True, False)
    assert (second.run["score"], second.run["release"]) == (1, "docs@1")
    assert project.results()[0]["contexts"][0]["doc"] == "eu/city.md"
    made = project.json("generate", "docs", "--no-model", "--count", 1, "--out", "made.jsonl")
    assert made["tests"][0]["doc"] == "eu/city.md"


def test_an_external_run_is_waited_for(project, server):
    write_suite(project, 2)
    project.write("a.json", [{"testId": f"t{n}", "text": f"answer {n}"} for n in range(2)])
    options = ["--target", "rival", "--answers", "a.json", "--wait"]
    assert project.json("external-run", "suite.yaml", *options)["score"] == 1


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["keys", "create"], "server's own machine"),
        (["index", "."], "A server indexes"),
        (["runs", "--workspace", "other"], "key decides the workspace"),
        (["run", "suite.yaml"], "suite.yaml: systems.app.type: A python system cannot be sent"),
        (["runs", "--server", "localhost"], "such as http://"),
    ],
)
def test_what_cannot_work_says_why(project, server, command, words):
    write_suite(project, 1, systems={"app": {"type": "python", "target": "remote_bots:good"}})
    assert words in project.cli(*command, code=2).err


def test_every_operation_on_a_file_has_a_stand_in_but_for_indexes_and_weights():
    on_files = {
        name
        for name, operation in CATALOGUE.items()
        if not operation.route and {"path", "documents"} & set(operation.input.model_fields)
    }
    assert on_files - set(STAND_INS) == {"index_documents", "fetch_adapter"}


def test_no_key_is_bad_input_and_no_server_is_a_stop(project, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        option = ["--server", f"http://127.0.0.1:{unheard.getsockname()[1]}"]
        assert "CALIBRANT_API_KEY" in project.cli("runs", *option, code=2).err
        monkeypatch.setenv("CALIBRANT_API_KEY", "any")
        assert project.json("runs", *option, code=3)["error"]["code"] == "server_unreachable"


def test_ctrl_c_leaves_the_run_going_and_says_how_to_cancel_it(project, monkeypatch):
    write_suite(project, 12)
    set_up(project.folder)
    with Server() as idle:
        monkeypatch.setenv("CALIBRANT_API_KEY", idle.key())
        process = project.spawn("run", "suite.yaml", "--server", idle.url, "--json")
        assert "No worker is running" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        ended = finish(process)
        assert ended.code == 3
        assert [run["status"] for run in project.json("runs")["runs"]] == ["queued"] * 2
        advice = json.loads(ended.out)["error"]["message"].partition("To stop it: calibrant ")[2]
        assert {run["status"] for run in project.json(*advice.split())["runs"]} == {"cancelled"}


def test_uploaded_collections_are_listed_and_deleted(project, server):
    project.write("kb/hours.md", "We open at nine.")
    write_suite(project, 1, systems={"docs": {"type": "rag", "documents": "kb"}})
    project.run()
    [collection] = project.json("collections", "list")["collections"]
    assert collection["id"] in project.cli("collections", "list").out
    assert "hours.md" in project.cli("collections", "show", collection["id"]).out
    assert project.json("collections", "delete", collection["id"]) == collection
    assert project.json("collections", "list")["collections"] == []
    project.json("collections", "delete", collection["id"], code=2)


def test_a_suite_named_like_a_version_does_not_take_its_place(project, server):
    project.json("suites", "create", "support@1")
    write_suite(project, 3)
    assert project.run("--system", "good")["suite"] == "support"
    project.json("suites", "import", "suite.yaml", code=2)
