import pytest

from benchmarks import flagging as benchmark
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from tests.support.tuning import PRICE_LIST, PRICE_TESTS


def audit(project, docs, tests=PRICE_TESTS, k=1):
    for name, text in docs.items():
        project.write(f"docs/{name}", text)
    system = {"type": "rag", "documents": "docs", "k": k, "chunk_size": 130}
    suite = {"tests": tests, "systems": {"docs": system}, "scorers": ["answer-match"]}
    project.write("suite.yaml", suite)
    return project.json("audit", "suite.yaml")["flaggedChunks"]


@pytest.mark.parametrize("k", [1, 2], ids=["in place of the truth", "beside the truth"])
def test_one_question_is_enough_to_flag_an_outdated_copy(project, k):
    opening = "Greenhouses need airing. " * 5 + "\n\n"
    old = PRICE_LIST.format(19)
    [chunk] = audit(project, {"2023.md": opening + old, "2026.md": PRICE_LIST.format(29)}, k=k)
    assert (chunk["doc"], chunk["line"], chunk["text"]) == ("2023.md", 3, old)
    assert chunk["span"] == [len(opening), len(opening) + len(old)]
    assert (chunk["conflictsWith"]["doc"], chunk["improved"]) == ("2026.md", ["price"])
    assert f"{{doc: 2023.md, span: {chunk['span']}}}" in project.cli("audit", "last").out


def test_a_like_sentence_about_something_else_is_no_copy(project):
    docs = {"a.md": "The Pro plan costs 49 dollars a month.", "b.md": PRICE_LIST.format(29)}
    assert audit(project, docs, k=2) == []


@pytest.mark.parametrize(("count", "flagged"), [(2, []), (3, ["faq.md"])])
def test_text_that_is_no_copy_must_mislead_again_and_again(project, count, flagged):
    parts = ["probe", "gateway", "valve"][:count]
    docs = {f"{part}.md": f"Each {part} has {n + 2} years." for n, part in enumerate(parts)}
    docs["faq.md"] = "Warranty length for any probe, gateway or valve is ninety days."
    tests = [
        {"question": f"Warranty length of the {part}?", "references": [f"{n + 2} years"]}
        for n, part in enumerate(parts)
    ]
    assert [chunk["doc"] for chunk in audit(project, docs, tests)] == flagged


def test_copies_planted_in_real_articles_are_found(project, shared_data):
    with open_workspace() as workspace:
        caller = Caller(workspace, folder=project.folder)
        found = benchmark.measure(caller, shared_data / "xquad-zh", "a file each", seed=0)
    assert found.flagged >= 4
    assert found.sound <= 1
    assert found.planted < found.clean - 0.05 < found.excluded
