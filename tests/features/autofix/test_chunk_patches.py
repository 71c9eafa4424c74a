import json
from itertools import chain, zip_longest

import pytest

from calibrant.domain.text import sentence_spans, sentences
from calibrant.domain.tuning import FlaggedChunk, Passage
from calibrant.errors import BudgetError
from calibrant.features.autofix import chunk_patches
from tests.support.autofix import AUTOFIX, GOOD, INSTRUCTION, prompt_in, proposal

PARTS = [
    "hinge",
    "valve",
    "pump",
    "gasket",
    "rotor",
    "filter",
    "nozzle",
    "spring",
    "lever",
    "clamp",
]
SPARES = ["anchor", "bolt", "cable", "drum", "elbow", "flange", "grille", "hose"]


def prices(base):
    return " ".join(
        f"The workshop price of a new {part} is {base + n} euros." for n, part in enumerate(PARTS)
    )


STOCK = " ".join(f"Each {name} is kept on shelf {70 + n}." for n, name in enumerate(SPARES))
PRICE_TESTS = [
    {
        "question": f"{opening} the workshop price of a new {part}?",
        "references": [f"{500 + n} euros"],
        "doc": "prices.md",
    }
    for n, part in enumerate(PARTS)
    for opening in ("What is", "Can you tell me", "Do you know")
]
STOCK_TESTS = [
    {"question": f"On which shelf is each {name} kept?", "references": [f"shelf {70 + n}"]}
    for n, name in enumerate(SPARES)
]


def write_suite(project, tests, outdated, *models, **system):
    project.write("docs/prices.md", f"{prices(500)} {'Ask us for a quote at any time. ' * 8}")
    project.write("docs/archive.md", outdated)
    for test in PRICE_TESTS:
        start = prices(500).index(test["references"][0])
        test["span"] = [start, start + 9]
    suite = {
        "name": "shop",
        "tests": tests,
        "models": {name: project.model(name) for name in models},
        "systems": {"docs": {"type": "rag", "documents": "docs", "k": 1, **system}},
        "scorers": ["answer-match"],
    }
    project.write("suite.yaml", suite)


def test_with_no_model_an_outdated_copy_is_flagged_and_excluded(project):
    write_suite(project, PRICE_TESTS, prices(300))
    loop = project.json("autofix", "suite.yaml")
    assert [chunk["doc"] for chunk in loop["flaggedChunks"]] == ["archive.md"]
    [patch] = loop["patches"]
    assert (patch["kind"], patch["status"]) == ("chunk-exclusion", "passed")
    assert patch["diff"][0] == "-The workshop price of a new hinge is 300 euros."
    assert (loop["prompt"], loop["costUSD"], loop["heldOut"]["verdict"]) == (None, 0, "gain")

    assert (project.folder / "docs/archive.md").read_text() == prices(300)
    assert "300" in project.json("ask", PRICE_TESTS[0]["question"])["answer"]
    project.cli("loops", "apply")
    assert "500" in project.json("ask", PRICE_TESTS[0]["question"])["answer"]
    project.cli("loops", "apply", "--write", "suite.yaml")
    assert project.run()["release"] == loop["release"]


def test_a_loop_of_chunk_patches_is_measured_before_its_review_and_again_after(project):
    write_suite(project, PRICE_TESTS[:15] + STOCK_TESTS, prices(300))
    loop = project.json("autofix", "suite.yaml")
    assert loop["status"] == "humanReviewRequired"
    assert loop["heldOut"]["gain"] > 0
    assert project.json("loops", "review", "--reject", "p1", "--finish")["heldOut"]["gain"] == 0


def test_an_outdated_copy_is_excluded_though_the_scorer_misses_its_harm(project):
    write_suite(project, PRICE_TESTS[::3], prices(300), k=2)
    [patch] = project.json("autofix", "suite.yaml")["patches"]
    assert patch["evidence"]["scoreAfter"] == patch["evidence"]["scoreBefore"]
    assert patch["status"] == "passed"


@pytest.mark.parametrize(
    ("addition", "status"), [("", "passed"), (f" {STOCK_TESTS[0]['question']}", "refused")]
)
def test_a_chunk_that_other_tests_need_is_rewritten_from_the_documents(project, addition, status):
    text = f"{prices(500)} {STOCK}{addition}"
    project.serve(lambda _: json.dumps({"reasoning": "Old prices.", "text": text}))
    interleaved = zip_longest(sentences(prices(300)), sentences(STOCK), fillvalue="")
    outdated = " ".join(filter(None, chain(*interleaved)))
    write_suite(project, PRICE_TESTS + STOCK_TESTS, outdated, "proposer")
    loop = project.json(*AUTOFIX, "--no-review", "--max-iterations", 1)
    rewrite = loop["patches"][-1]
    assert (rewrite["kind"], rewrite["status"]) == ("chunk-rewrite", status)
    assert (rewrite["id"] in loop["kept"]) == (status == "passed")
    assert "?" not in project.server.requests[0].text


def test_a_chunk_patch_and_a_prompt_edit_are_kept_together(project):
    def reply(request):
        if request.model == "proposer":
            return proposal(GOOD)
        question = request.text.rpartition("new ")[2].partition("?")[0]
        is_slack = "Do you know" in request.text and INSTRUCTION not in prompt_in(request)
        return "Hm." if is_slack else request.text.partition(f"{question} is ")[2][:9]

    project.serve(reply)
    write_suite(project, PRICE_TESTS, prices(300), "proposer", "target", model="target")
    loop = project.json(*AUTOFIX, "--max-cost", 5)
    assert (loop["kept"], loop["prompt"]) == (["p1", "p2"], GOOD)
    assert (loop["heldOut"]["baseline"], loop["heldOut"]["tuned"]) == (0, 1)


def test_a_measured_result_does_not_wait_for_money_to_flag_more(project, monkeypatch):
    def flag_chunks(trials, setup, tests):
        if len(tests) == len(PRICE_TESTS):
            raise BudgetError("The cap is reached.")
        return []

    monkeypatch.setattr(chunk_patches, "flag_chunks", flag_chunks)
    write_suite(project, PRICE_TESTS, "Nothing.")
    loop = project.json("autofix", "suite.yaml")
    assert loop["status"] == "completed"
    assert "escrow ran out" in loop["iterations"][-1]["notes"][0]


def test_patches_that_do_harm_together_are_tried_no_more_often_than_the_escrow_allows(
    project, monkeypatch
):
    source = Passage(doc="prices.md", span=(0, 3), text="The")
    evidence = {"line": 1, "reason": "", "gain": 0, "test_count": 1, "improved": []}
    flagged = [
        FlaggedChunk(doc="archive.md", span=span, text="", conflicts_with=source, **evidence)
        for span in sentence_spans(STOCK)
    ]
    tried_together = []

    def regression_of(trials, before, after):
        if (count := len(after.setup.spec.exclusions)) > 1:
            tried_together.append(count)
        return "It breaks tests." if count > 2 else None

    monkeypatch.setattr(chunk_patches, "flag_chunks", lambda *_: flagged)
    monkeypatch.setattr(chunk_patches, "regression_of", regression_of)
    write_suite(project, PRICE_TESTS[::3], STOCK)
    loop = project.json("autofix", "suite.yaml", "--max-iterations", 1)
    assert tried_together == [8, 5, 2]
    assert loop["kept"] == ["p1", "p2"]
