"""What is refused here points only at this test's own folder and scripted server."""

import json

import pytest

from calibrant.domain.suite import SuiteSpec
from calibrant.domain.system import ChatSpec
from calibrant.errors import InputError
from calibrant.features.workspaces import boundary, members
from calibrant.features.workspaces.caller import Caller
from calibrant.operations import suites
from calibrant.scorers.registry import describe_scorers
from tests.support.team import TESTS

RAG = {"type": "rag", "documents": "collection:kb"}
SYSTEMS = [
    ({"type": "python", "target": "tripwire:answer"}, "type"),
    ({"type": "http", "url": "URL"}, "type"),
    ({"type": "recorded", "answers": "answers.csv"}, "type"),
    ({"type": "chat", "model": "vllm:small"}, "model"),
    ({"type": "rag", "documents": "docs"}, "documents"),
    ({"type": "rag", "documents": ["collection:kb", "."]}, "documents"),
    (RAG | {"model": "vllm:small"}, "model"),
    (RAG | {"retrieval": "dense"}, "embedding"),
    (RAG | {"retrieval": "dense", "embedding": "local:docs"}, "embedding"),
    (RAG | {"reranker": "docs"}, "reranker"),
    (RAG | {"reranker": True}, "reranker"),
    (RAG | {"chunk_size": 10}, "chunk_size"),
    (RAG | {"chunk_size": 1000, "chunk_overlap": 999}, "chunk_overlap"),
]
SCORERS = [
    ({"type": "tripwire:score"}, "type"),
    ({"type": "llm-correctness", "judge": "vllm:judge"}, "judge"),
    ({"type": "json-schema", "schema": "schema.json"}, "schema"),
    ({"type": "json-schema", "folder": "."}, "folder"),
    ({"type": "grounded", "nli": "docs"}, "nli"),
    ({"type": "semantic-match", "nli": True}, "nli"),
    ({"type": "regex", "pattern": "(" * 30 + "a" + ")+" * 30}, "pattern"),
    ({"type": "regex", "pattern": "(?x)(a{900}) {900}"}, "pattern"),
    ({"type": "regex", "pattern": "(?R)"}, "pattern"),
    ({"type": "json-schema", "schema": {"patternProperties": {"(?R)": {}}}}, "schema"),
    ({"type": "json-schema", "schema": '{"items": {"$schema": "x"}}'}, "schema"),
]


@pytest.fixture(scope="module")
def own(team):
    (team.folder / "tripwire.py").write_text("open(__file__ + '.ran', 'w').close()\n")
    (team.folder / "docs").mkdir()
    (team.folder / "docs" / "a.md").write_text("Paris is the capital.")
    (team.folder / "schema.json").write_text("{}")
    return team.furnish(team.new_workspace())


@pytest.fixture
def refused(team, own, monkeypatch):
    monkeypatch.setenv("VLLM_BASE_URL", team.model.base_url)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    rows, calls = team.rows(), len(team.model.requests)

    def refused(route, body):
        body = json.dumps(body).replace("URL", team.model.base_url).encode()
        return own.call(route, body, status=400)["error"]["field"]

    yield refused
    assert team.rows() == rows
    assert len(team.model.requests) == calls
    assert not (team.folder / "tripwire.py.ran").exists()


def importing(suite):
    return "POST suites/import", {"format": "json", "content": json.dumps(suite)}


def ways_to_store(own, fields):
    yield "POST suites", {"name": "new"} | fields
    yield f"PATCH suites/{own.suite}", fields
    yield importing({"name": "new"} | fields)


@pytest.mark.parametrize(("system", "key"), SYSTEMS, ids=str)
def test_a_system_that_crosses_the_boundary_is_refused_everywhere(own, refused, system, key):
    for request in ways_to_store(own, {"systems": {"s": system}}):
        assert refused(*request) == f"systems.s.{key}"
    assert refused("POST releases", {"slug": "s", "system": system}) == f"system.{key}"


@pytest.mark.parametrize(("scorer", "key"), SCORERS, ids=lambda value: str(value)[:50])
def test_so_is_a_scorer(own, refused, scorer, key):
    fields = {"scorers": [scorer]}
    for request in [
        *ways_to_store(own, fields),
        (f"POST suites/{own.suite}/multi-release-run", fields),
        (f"POST suites/{own.suite}/estimate", fields),
        (f"POST runs/{own.run}/rescore", fields),
        ("POST grade", fields | {"rows": [{"question": "q", "answer": "a"}]}),
    ]:
        assert refused(*request) == f"scorers[0].{key}"
    respelled = {"name": "new", "scoreGenerators": [{"source": scorer}]}
    assert refused("POST suites", respelled) == f"scoreGenerators[0].source.{key}"


@pytest.mark.parametrize("model", ["vllm:judge", "local:docs", "nonesuch"])
def test_so_is_a_model_without_an_alias(own, refused, model):
    for request in [
        *ways_to_store(own, {"judge": model}),
        (f"POST suites/{own.suite}/multi-release-run", {"judge": model}),
        (f"POST suites/{own.suite}/estimate", {"judge": model}),
        (f"POST runs/{own.run}/rescore", {"judge": model}),
    ]:
        assert refused(*request) == "judge"
    assert refused(f"POST suites/{own.suite}/multi-release-run", {"systems": [model]}) == "systems"
    assert refused(f"POST collections/{own.collection}/generate-tests", {"model": model}) == "model"
    assert refused(*importing({"name": "new", "fallback_judge": model})) == "fallback_judge"
    merger = {"name": "new", "suggestionGeneration": {"merger": {"id": model}}}
    assert refused("POST suites", merger) == "suggestionGeneration.merger.id"


@pytest.mark.parametrize(
    "fields",
    [
        {"models": {"small": {"model": "m", "base_url": "URL"}}},
        {"models": {"m": {"model": "vllm:m", "api_key_env": "HOME"}}},
        {"models": {"m": "local:docs"}},
        {"tests": "tests.csv"},
    ],
    ids=str,
)
def test_so_are_models_and_paths_of_tests(own, refused, fields):
    for request in ways_to_store(own, fields):
        assert [refused(*request)] == list(fields)


@pytest.mark.parametrize(
    "fields", [{"repeats": 1000}, {"concurrency": 1000}, {"timeout": 86_400}, {"rpm": 0.001}]
)
def test_so_is_a_run_that_would_hold_the_server(own, refused, fields):
    assert [refused(f"POST suites/{own.suite}/multi-release-run", fields)] == list(fields)


def test_a_field_that_is_added_later_is_refused_until_it_is_allowed(team):
    class LaterChat(ChatSpec):
        plugin: str | None = None

    class LaterSuite(SuiteSpec):
        plugin: str | None = None

    caller = Caller(team.workspace(), folder=team.folder, is_remote=True)
    boundary.check_suite(caller, LaterSuite(name="a"))
    with pytest.raises(InputError, match="plugin"):
        boundary.check_suite(caller, LaterSuite(name="a", plugin="x"))
    with pytest.raises(InputError, match="plugin"):
        boundary.check_system(caller, LaterChat(type="chat", model="small", plugin="x"), "system")


def test_every_built_in_scorer_and_everyday_patterns_may_be_sent(call):
    patterns = [r"^\d{4}-\d{2}-\d{2}$", r"(?i)(yes|no)+\b", r"\(?\p{L}+\)?", r"(?P<a>\w+)(?=!)"]
    scorers = [{"type": scorer.type} for scorer in describe_scorers()]
    scorers += [{"type": "regex", "key": each, "pattern": each} for each in patterns]
    call("POST suites", {"name": "all", "scorers": scorers})


def test_the_operators_systems_are_run_by_alias_and_keep_their_headers_to_themselves(team, call):
    call("POST suites", {"name": "faq", "tests": TESTS, "scorers": ["exact-match"]})
    runs = call("POST suites/faq/multi-release-run", {"systems": ["app", "hook", "small"]})["runs"]
    assert [run["score"] for run in runs] == [1, 1, 1]
    assert any(r.headers.get("X-Tenant") == "operators-header-value" for r in team.model.requests)
    shown = [call("GET releases"), call("GET releases/hook/diff?against=app")]
    assert "X-Tenant" in str(shown[0]) and "X-Tenant" in str(shown[1])
    assert "operators-header-value" not in str(shown)
    assert str(team.folder) not in str(shown)


def test_a_suite_that_the_operator_stored_runs_but_is_no_way_round(team, own, workspace, call):
    folder, path = team.folder, team.folder / "suite.yaml"
    (folder / "failing.py").write_text("def answer(question):\n    open(__file__ + '.data')\n")
    systems = {
        "docs": {"type": "rag", "documents": str(folder / "docs")},
        "broken": {"type": "python", "target": "failing:answer"},
        "web": {"type": "http", "url": team.model.base_url, "headers": {"X-A": "operators-value"}},
    }
    scorers = ["answer-match", {"type": "json-schema", "schema": str(folder / "schema.json")}]
    path.write_text(
        json.dumps({"name": "s", "tests": TESTS, "systems": systems, "scorers": scorers})
    )
    suites.import_suite_file(team.operator(workspace), path=path)

    ran = call("POST suites/s/multi-release-run", {"systems": ["docs", "broken"]})
    assert [run["errorCount"] for run in ran["runs"]] == [0, 2]
    shown = [ran, call("PATCH suites/s", {"description": "Edited"}), call("GET suites/s/export")]
    shown += [call("GET releases"), call("GET runs/broken/results"), call("GET runs")]
    shown += [call("GET suites/s/route-performance")]
    shown += [call("POST reports", {"format": f}) for f in ("html", "json", "csv", "junit")]
    (folder / "schema.json").rename(folder / "moved.json")
    shown += [call("POST suites/s/estimate", {"systems": ["docs"]}, status=400)]
    (folder / "moved.json").rename(folder / "schema.json")
    assert "failing.py.data" in str(shown) and "schema.json" in shown[-1]["error"]["message"]
    for each in map(str, shown):
        assert folder.name not in each and "operators-value" not in each

    call("PATCH suites/s", {"systems": {"docs": {"type": "rag", "documents": ".."}}}, status=400)
    members.add_member(team.workspace(workspace), "ada")
    copying = {"sourceWorkspace": workspace, "suite": "s"}
    team.session(team.new_workspace(), user="ada")("POST suites/copy-from", copying, status=400)


@pytest.mark.parametrize("key", ["judge", "fallback_judge"])
def test_the_folder_of_a_suites_local_judge_is_not_shown(team, workspace, call, key):
    path = team.folder / f"{key}.yaml"
    judge = f"llamacpp:{team.folder}/judge.gguf"
    scorers = [{"type": "llm-relevance", "judge": judge}]
    path.write_text(json.dumps({"name": "s", "tests": TESTS, "scorers": scorers, key: judge}))
    suites.import_suite_file(team.operator(workspace), path=path)
    for shown in (call("GET suites/s"), call("GET suites/s/export")):
        assert "llamacpp:…/judge.gguf" in str(shown) and team.folder.name not in str(shown)
