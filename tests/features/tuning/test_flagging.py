import pytest

from benchmarks import flagging as benchmark
from benchmarks.scratch import scratch_caller
from calibrant.domain.case import Case
from calibrant.features.tuning.copies import CopyFinder
from calibrant.features.tuning.places import Place
from tests.support.tuning import PRICE_LIST, PRICE_TESTS


def audit(project, docs, tests=PRICE_TESTS, k=1, size=130):
    for name, text in docs.items():
        project.write(f"docs/{name}", text)
    system = {"type": "rag", "documents": "docs", "k": k, "chunk_size": size}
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
    assert f"{{doc: 2023.md, span: {chunk['span']}}}" in project.cli("audit", "--show", "last").out


def test_a_like_sentence_about_something_else_is_no_copy(project):
    docs = {"a.md": "The Pro plan costs 49 dollars a month.", "b.md": PRICE_LIST.format(29)}
    assert audit(project, docs, k=2) == []


@pytest.mark.parametrize("files", [("crops.md", "crops.md"), ("a.md", "b.md")])
def test_sections_from_one_template_are_no_copies(project, files):
    docs = dict.fromkeys(files, "")
    for name, crop, degrees in zip(files, ("Basil", "Lettuce"), (19, 29), strict=True):
        docs[name] += f"# {crop} preset\n\n{'Air it well. ' * 9}\n\n"
        docs[name] += f"The heat warning is set at {degrees} degrees.\n\n{'Water it. ' * 12}\n\n"
    question = "At what degrees is the heat warning set for lettuce?"
    assert audit(project, docs, [{"question": question, "references": ["29"]}], k=3) == []


@pytest.mark.parametrize(
    ("title", "opening", "is_copy"),
    [
        ("Sprout S2 Pro sensor", "The Sprout S2 Pro hangs anywhere.", False),
        ("Sprout S1 sensor", "The Sprout S1 hangs anywhere.", False),
        ("Sprout S2 sensor, 2023", "The Sprout S2 hangs anywhere.", True),
        ("Sprout S2 sensor", "Every Sprout hangs anywhere.", True),
    ],
)
def test_a_page_on_a_sibling_product_is_no_copy(title, opening, is_copy):
    fact = "A reading is sent every {} minutes by default."
    texts = {
        "s2.md": f"# Sprout S2 sensor\n\nThe Sprout S2 is sealed.\n\n{fact.format(5)}",
        "other.md": f"# {title}\n\n{opening}\n\n{fact.format(2)}",
    }
    source, chunk = (Place(doc, (text.index("A read"), len(text))) for doc, text in texts.items())
    case = Case(question="How often is a reading sent?", references=["5"])
    assert (CopyFinder(texts, [case]).copy_in(chunk, source, case) is not None) == is_copy


def test_what_another_test_names_as_its_source_is_no_copy(project):
    docs = {"2023.md": PRICE_LIST.format(19), "2026.md": PRICE_LIST.format(29)}
    then = {"question": "And in 2023?", "references": ["19"], "doc": "2023.md", "span": [23, 25]}
    assert audit(project, docs, [*PRICE_TESTS, then]) == []


def test_a_copy_that_keeps_out_the_source_is_flagged_though_no_score_moves(project):
    passage = "Our Starter plan suits growers who have one greenhouse and want alerts. {} {}"
    ending = "Billing is monthly, by card or by transfer, in advance."
    docs = {
        "new.md": passage.format("Just 29 euros.", ending),
        "old.md": passage.format("", ending),
    }
    question = "What do growers pay for the Starter plan?"
    tests = [{"id": "t", "question": question, "references": ["29"], "doc": "new.md"}]
    [chunk] = audit(project, docs, tests, size=300)
    assert (chunk["doc"], chunk["gain"], chunk["improved"]) == ("old.md", 0, ["t"])
    assert "no score rose" in chunk["reason"]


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


def test_copies_planted_in_real_articles_are_found(shared_data):
    with scratch_caller() as caller:
        found = benchmark.measure(caller, shared_data / "xquad-zh", "a file each", seed=0)
    assert found.flagged >= 4
    assert found.sound <= 1
    assert found.planted < found.clean - 0.05 < found.excluded
