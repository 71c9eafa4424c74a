"""The demo's tests point at the right text, and its run shows what its README says."""

from pathlib import Path

import pytest

from calibrant.domain.progress import Listener
from calibrant.files.cases import CaseFile
from calibrant.files.suite_file import read_suite
from calibrant.rag.documents import read_documents
from calibrant.scorers.reading.reply import Reply

DEMO = Path(__file__).parents[2] / "examples" / "demo"
OUTDATED = "billing/price-list.md"


@pytest.fixture(scope="module")
def answerable():
    return [case for case in CaseFile(DEMO / "tests.yaml") if not case.expect_refusal]


def test_each_span_is_where_its_passage_stands(answerable):
    documents = read_documents(DEMO / "docs", Listener())
    assert not documents.skipped
    assert {case.doc for case in answerable} == documents.texts.keys() - {OUTDATED}
    problems = []
    for case in answerable:
        text, [passage] = documents.texts[case.doc], case.passages
        start = text.find(passage)
        if text.count(passage) != 1:
            problems.append(f"{case.id}: {case.doc} holds the passage {text.count(passage)} times")
        elif case.span != (start, start + len(passage)):
            problems.append(f"{case.id}: write `span: [{start}, {start + len(passage)}]`")
    assert not problems, "\n".join(problems)


def test_each_passage_holds_its_reference(answerable):
    lacking = [
        case.id
        for case in answerable
        if not Reply(case.passages[0], "").contains(case.references[0])
    ]
    assert lacking == []


def test_the_run_is_decided_with_a_few_regressions_and_several_causes_of_failure(project):
    outcome = project.json("run", DEMO / "suite.yaml", "--report", "demo.html")
    [comparison] = outcome["comparisons"]
    assert comparison["disclosure"]["a"]["system"] == "four-small-chunks"
    assert comparison["verdict"] == "better"
    assert 0 < comparison["regressedCount"] < comparison["improvedCount"]
    for run in outcome["runs"]:
        assert run["scoredCount"] == run["testCount"]
        causes = {diagnosis["kind"] for diagnosis in run["diagnoses"]}
        assert causes >= {"never-retrieved", "cut-by-k", "in-context"}
    assert "four-small-chunks" in (project.folder / "demo.html").read_text(encoding="utf-8")


def test_excluding_the_outdated_page_mends_at_least_six_tests(project):
    spec = read_suite(DEMO / "suite.yaml").spec.systems["four-small-chunks"]
    system = spec.model_dump(exclude_defaults=True) | {"documents": str(DEMO / "docs")}
    systems = {"with": system, "without": system | {"exclusions": [{"doc": OUTDATED}]}}
    project.write("suite.yaml", {"tests": str(DEMO / "tests.yaml"), "systems": systems})
    project.cli("run", "suite.yaml", "--tag", "pricing")
    comparison = project.json("compare", "without", "with")
    assert comparison["improvedCount"] >= 6
    assert comparison["regressedCount"] == 0
