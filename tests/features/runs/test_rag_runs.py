"""A `rag` system through the run code: indexing, routing, embedding and estimating."""

import pytest

from tests.support.model_server import Reply

TEST = {"id": "t", "question": "How long are returns open?", "references": ["30 days"]}


@pytest.fixture(autouse=True)
def _documents(project):
    project.write("docs/returns.md", "Returns are open for 30 days.")
    project.write("docs/hours.md", "The shop opens at nine.")


def rag_suite(project, models=None, **settings):
    system = {"type": "rag", "documents": "docs", "k": 1, **settings}
    project.write(
        "suite.yaml", {"tests": [TEST], "models": models or {}, "systems": {"docs": system}}
    )


def embeddings(request):
    texts = request.body["input"]
    rows = [[1.0, 0.0] if "eturns" in text else [0.0, 1.0] for text in texts]
    data = [{"index": index, "embedding": row} for index, row in enumerate(rows)]
    return Reply(json={"data": data, "usage": {"prompt_tokens": 5 * len(texts)}})


def test_a_result_holds_its_contexts_and_its_route(project):
    project.write("docs/scan.pdf", "not a PDF")
    rag_suite(project)
    ended = project.cli("run", "suite.yaml", "--json")
    [index] = ended.run["indexes"]
    assert [skipped["doc"] for skipped in index["skipped"]] == ["scan.pdf"]
    assert "scan.pdf" in ended.err
    [result] = project.results()
    [context] = result["contexts"]
    assert (context["doc"], context["span"], result["score"]) == ("returns.md", [0, 29], 1)
    assert (result["ragVectorIndexId"], result["releaseSlugVersion"]) == (index["id"], "docs@1")
    assert result["ragVectorGroupId"]


def test_indexing_again_touches_only_what_changed(project):
    first = project.json("index", "docs")
    assert (first["documentCount"], first["changedCount"]) == (2, 2)
    assert project.json("index", "docs") == first | {"changedCount": 0}
    project.write("docs/hours.md", "The shop opens at ten.")
    assert "1 document had to be read" in project.cli("index", "docs").out


def test_missing_documents_are_named_before_any_call(project):
    rag_suite(project, documents="dcos")
    assert "dcos" in project.cli("run", "suite.yaml", code=2).err


def test_embeddings_are_estimated_paid_for_once_and_held_to_the_cap(project):
    project.serve(embeddings)
    rag_suite(project, {"embed": project.model("embed")}, retrieval="dense", embedding="embed")
    estimate = project.json("estimate", "suite.yaml")
    assert project.run("--max-cost", 0.000001, code=3)["status"] == "stopped"
    assert project.calls() == 0
    run = project.run("--resume", "--max-cost", 1)
    assert (run["score"], run["costUSD"]) == (1, pytest.approx(15e-6))
    assert run["costUSD"] <= estimate["maxCostUSD"]
    assert project.run()["costUSD"] == 0
    project.cli("clear-cache")
    assert project.json("ask", TEST["question"])["costUSD"] == pytest.approx(15e-6)


def test_the_estimate_counts_a_rag_systems_model(project):
    project.serve(lambda request: "30 days")
    rag_suite(project, {"small": project.model("small")}, model="small")
    estimate = project.json("estimate", "suite.yaml")
    assert estimate["targetCalls"] == 1
    assert 0 < project.run()["costUSD"] <= estimate["maxCostUSD"]
    assert "Returns are open for 30 days." in project.server.requests[0].text
