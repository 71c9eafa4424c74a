import base64
import io
import json
from concurrent.futures import ThreadPoolExecutor

import docx
import pytest

from tests.support.documents import pdf
from tests.support.team import DOCUMENT, TESTS

GENERATORS = [
    {"source": {"type": "llm-correctness"}, "weight": 2.0},
    {"source": {"type": "llm-relevance"}, "weight": 1.0},
]
SUITE = {
    "name": "Intake checks",
    "description": "Routing of new cases",
    "scoreGenerators": GENERATORS,
    "suggestionGeneration": {"merger": {"id": "judge"}},
}
CHAT = {"type": "chat", "model": "small"}


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_a_suite_reads_back_as_it_was_sent_and_survives_export(team, call, format):
    suite = call("POST suites", SUITE)["id"]
    assert call(f"POST suites/{suite}/tests/bulk", {"tests": TESTS})["testCount"] == 2
    exported = call(f"GET suites/{suite}/export?format={format}")
    content = exported if format == "yaml" else json.dumps(exported)
    elsewhere = team.session(team.new_workspace())
    imported = elsewhere("POST suites/import", {"format": format, "content": content})
    for read in (call(f"GET suites/{suite}"), call("GET suites")["suites"][0], imported):
        shown = [{key: each[key] for key in GENERATORS[0]} for each in read["scoreGenerators"]]
        assert {key: read[key] for key in SUITE} | {"scoreGenerators": shown} == SUITE
    assert [t["id"] for t in elsewhere(f"GET suites/{imported['id']}/tests")["tests"]] == [
        "t0",
        "t1",
    ]


def test_score_generators_that_were_read_can_be_sent_back(call):
    scorers = [{"type": "regex", "pattern": "a+", "key": "as", "threshold": 1}]
    suite = call("POST suites", {"name": "faq", "scorers": scorers})
    assert suite["scoreGenerators"][0]["source"] == {"type": "regex", "pattern": "a+"}
    assert call("PATCH suites/faq", {"scoreGenerators": suite["scoreGenerators"]})["version"] == 1


def test_the_merger_judges_where_no_judge_is_set(team, call):
    settings = team.folder / "calibrant.toml"
    original = settings.read_text()
    call("POST suites", SUITE | {"name": "faq", "tests": TESTS})
    call("POST releases", {"slug": "bot", "system": CHAT})
    try:
        settings.write_text(original.replace('judge = "judge"', "", 1))
        estimate = call("POST suites/faq/estimate", {"releaseId": "bot@1", "maxTests": 150})
    finally:
        settings.write_text(original)
    assert (estimate["targetCalls"], estimate["judgeCalls"]) == (2, 4)
    assert estimate["totalCostUSD"] > 0


def test_from_uploaded_documents_to_route_performance(call):
    word, file = docx.Document(), io.BytesIO()
    word.add_paragraph("Refunds take nine days.")
    word.save(file)
    refunds = {"name": "refunds.docx", "base64": base64.b64encode(file.getvalue()).decode()}
    uploaded = call("POST collections/kb/documents", {"documents": [DOCUMENT, refunds]})
    assert (uploaded["id"], uploaded["documentCount"]) == ("kb", 2)
    assert call("GET collections/kb/documents/refunds.docx") == "Refunds take nine days."

    system = {"type": "rag", "documents": "collection:kb", "k": 1}
    assert call("POST releases", {"slug": "kb", "system": system})["isActive"]
    question = {"question": "How long do refunds take?"}
    [context] = call("POST ask", question)["contexts"]
    assert (context["doc"], context["span"]) == ("refunds.docx", [0, 23])

    changed = {"name": "refunds.docx", "text": "Refunds take two days."}
    call("POST collections/kb/documents", {"documents": [changed]})
    assert call("POST releases", {"slug": "kb", "system": system, "activate": True})["id"] == "kb@2"
    [change] = call("GET releases/kb/diff")["documents"]
    assert (change["doc"], change["change"]) == ("refunds.docx", "changed")
    call("DELETE collections/kb")
    assert "two" in call("POST ask", question)["answer"]
    assert call("POST releases/kb/rollback")["id"] == "kb@1"
    assert "nine" in call("POST ask", question)["answer"]

    tests = [question | {"references": ["nine days"]}]
    call("POST suites", {"name": "faq", "tests": tests, "scorers": ["answer-match"]})
    runs = call("POST suites/faq/multi-release-run", {"releases": ["kb@1", "kb@2"]})["runs"]
    assert {run["release"]: run["score"] for run in runs} == {"kb@1": 1, "kb@2": 0}
    assert "kb@2" in json.dumps(call("GET suites/faq/route-performance"))


def test_an_upload_names_the_scanned_pages_that_it_leaves_out(call):
    scanned = {"name": "a.pdf", "base64": base64.b64encode(pdf("One.", None)).decode()}
    uploaded = call("POST collections/kb/documents", {"documents": [DOCUMENT, scanned]})
    [notice] = uploaded["notices"]
    assert notice.startswith("a.pdf is read in part: a picture and no text is on 1 of its 2 pages")


def test_collections_that_share_a_name_for_a_document_keep_both(call):
    for name in ("old", "new"):
        document = {"name": "a.md", "text": f"The {name} price."}
        call(f"POST collections/{name}/documents", {"documents": [document]})
    system = {"type": "rag", "documents": ["collection:old", "collection:new"]}
    call("POST releases", {"slug": "both", "system": system})
    contexts = call("POST ask", {"question": "price"})["contexts"]
    assert {context["doc"] for context in contexts} == {"a.md", "new/a.md"}


@pytest.mark.parametrize(
    ("upload", "field"),
    [
        ({"name": "a.pdf", "base64": "bm90IGEgUERG"}, "documents[1].base64"),
        ({"name": "a.pdf", "base64": "?"}, "documents[1].base64"),
        ({"name": "a.exe", "base64": "YQ=="}, "documents[1].base64"),
        ({"name": "a.md", "text": " "}, "documents[1].text"),
        ({"name": "a.md"}, "documents[1]"),
        (DOCUMENT, "documents[1].name"),
    ],
)
def test_one_unreadable_document_keeps_out_the_whole_upload(call, upload, field):
    refused = call("POST collections/kb/documents", {"documents": [DOCUMENT, upload]}, status=400)
    assert refused["error"]["field"] == field
    assert call("GET collections")["collections"] == []


def test_tests_generated_from_a_collection_can_make_a_suite(call):
    text = "The Sprout S2 sensor weighs 240 grams and lasts 18 months on one battery."
    call("POST collections/kb/documents", {"documents": [{"name": "s2.md", "text": text}]})
    tests = call("POST collections/kb/generate-tests", {"extractive": True, "count": 1})["tests"]
    assert [test["doc"] for test in tests] == ["s2.md"]
    assert call("POST suites", {"name": "made", "tests": tests})["testCount"] == 1


def test_rows_are_graded_and_their_report_becomes_a_baseline_elsewhere(team, call):
    rows = [t | {"answer": a, "bot": a} for t in TESTS for a in ("Rome", "Paris")]
    graded = call("POST grade", {"rows": rows, "by": "bot", "scorers": ["exact-match"]})["runs"]
    assert [(run["system"], run["score"]) for run in graded] == [("Paris", 1), ("Rome", 0)]
    report = call("POST reports", {"runs": [graded[0]["id"]], "format": "json"})
    elsewhere = team.session(team.new_workspace())
    [run] = elsewhere("POST runs/import", {"content": json.dumps(report)})["runs"]
    assert (run["id"], run["score"]) == (graded[0]["id"], 1)

    report["runs"][0] |= {"id": "other", "status": "queued", "finishedAt": None}
    [run] = elsewhere("POST runs/import", {"content": json.dumps(report)})["runs"]
    assert run["status"] == "interrupted"
    report["runs"][0] |= {"id": "old", "createdAt": "0001-01-01T00:00:00+14:00"}
    elsewhere("POST runs/import", {"content": json.dumps(report)}, status=400)


@pytest.mark.parametrize(
    ("content", "field"), [("a: [", "content"), ("", "content"), ('name: "a\\0"', "name")]
)
def test_content_that_cannot_be_imported_is_named(call, content, field):
    refused = call("POST suites/import", {"format": "yaml", "content": content}, status=400)
    assert refused["error"]["field"] == field


@pytest.mark.parametrize("name", ["faq", "x" * 200])
def test_an_import_or_a_copy_stands_beside_its_namesake(call, name):
    suite = call("POST suites", SUITE | {"name": name, "tests": TESTS})["id"]
    exported = {"format": "yaml", "content": call(f"GET suites/{suite}/export?format=yaml")}
    made = [call("POST suites/import", exported), call("POST suites/copy-from", {"suite": suite})]
    assert [each["name"] for each in made] == [f"{name[:196]} (2)", f"{name[:196]} (3)"]
    assert [each["testCount"] for each in made] == [2, 2]
    call("POST suites/import", exported | {"replace": False}, status=409)
    call("POST suites/copy-from", {"suite": suite, "name": name}, status=409)
    assert call("POST suites/import", exported | {"replace": True})["id"] == suite


def test_tests_that_are_added_at_the_same_time_are_all_kept(call):
    call("POST suites", {"name": "faq"})

    def add(batch):
        tests = [{"id": f"{batch}.{number}", "question": "Why?"} for number in range(50)]
        call("POST suites/faq/tests/bulk", {"tests": tests})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(8)))
    assert call("GET suites/faq")["testCount"] == 400


@pytest.mark.parametrize(
    ("generator", "field"),
    [
        ({"source": {"type": "own:scorer"}}, "scoreGenerators[0].source.type"),
        ({"source": {"type": "numeric", "file": "a"}}, "scoreGenerators[0].source.file"),
        ({"source": {"type": "llm-relevance"}, "judge": "none"}, "scoreGenerators[0].judge"),
        ({"source": {"type": "unheard-of"}}, "scoreGenerators"),
    ],
)
def test_an_error_names_the_field_as_it_was_sent(call, generator, field):
    call("POST suites", {"name": "faq"})
    for route in ("POST suites", "PATCH suites/faq"):
        error = call(route, {"name": "new", "scoreGenerators": [generator]}, status=400)["error"]
        assert error["field"] == field
        assert "scorers[" not in error["message"]


def test_a_blank_name_and_a_long_note_are_refused_in_plain_words(call):
    assert call("POST suites", {"name": "  "}, status=400)["error"]["field"] == "name"
    call("POST suites", {"name": "faq"})
    reply = call("PUT suites/faq/external-use", {"allowed": True, "note": "x" * 1001}, status=400)
    assert reply["error"]["message"].endswith("note: This must have at most 1000 characters.")


def test_no_message_gives_the_address_of_the_database(team, call, monkeypatch):
    monkeypatch.setattr(team.database, "location", "postgresql://admin:***@db.example.com/scores")
    message = call("GET runs/run_000000000000", status=404)["error"]["message"]
    assert "There is no run" in message
    assert "db.example.com" not in message


def test_a_suite_with_no_tests_is_estimated_at_zero(call):
    suite = call("POST suites", SUITE)["id"]
    call("POST releases", {"slug": "bot", "system": CHAT})
    for body in ({}, {"releaseId": "bot@1", "maxTests": 150}):
        estimate = call(f"POST suites/{suite}/estimate", body)
        assert (estimate["totalCostUSD"], estimate["latencySeconds"]) == (0, 0)
        assert "has no tests" in estimate["notes"][0]
    call(f"POST suites/{suite}/estimate", {"releaseId": "absent"}, status=404)
    call(f"POST suites/{suite}/multi-release-run", {"releaseId": "bot@1"}, status=400)
