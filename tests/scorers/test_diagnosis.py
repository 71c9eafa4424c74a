"""Through the harness, which decides when a result is diagnosed and whether its answer passed."""

import pytest

from calibrant.domain.answer import Answer, Context, Discarded
from calibrant.domain.case import Case
from calibrant.domain.result import Result, Row
from calibrant.domain.suite import ScorerSpec
from calibrant.features.runs.result_view import ResultView
from calibrant.harness.engine import Harness, WeightedScorer
from tests.support.scoring import build

CASE = Case(question="When?", references=["nine"], doc="a.md", span=(100, 200))
STRAY = Context(text="Other.", doc="b.md", span=(0, 500))
SOURCE = Context(text="It opens at nine.", doc="a.md", span=(0, 500))
HEAD = SOURCE.model_copy(update={"span": (0, 140)})
TAIL = SOURCE.model_copy(update={"span": (140, 300)})
REFUSAL = "I don't know."


def cut(context, by="k"):
    return Discarded(doc=context.doc, span=context.span, cut_by=by)


async def evaluate(contexts, discarded=None, *, text="Ten.", case=CASE, scorers=("answer-match",)):
    weighted = [WeightedScorer.of(build(name), ScorerSpec(type=name)) for name in scorers]
    answer = Answer(text=text, contexts=contexts, discarded=discarded)
    return await Harness(None, weighted, 0.7).evaluate(case, Result(answer=answer))


@pytest.mark.parametrize(
    ("contexts", "discarded", "kind", "rank", "share", "words"),
    [
        ([STRAY], [cut(STRAY)], "never-retrieved", None, 0, "not in the 2 candidates"),
        ([], [], "never-retrieved", None, 0, "found nothing"),
        ([STRAY], [cut(STRAY), cut(SOURCE), cut(SOURCE)], "cut-by-k", 3, 0, "at rank 3"),
        ([STRAY], [cut(HEAD), cut(STRAY), cut(TAIL)], "cut-by-k", 4, 0, "retrieved at rank 4"),
        ([STRAY], [cut(HEAD)], "cut-by-k", 2, 0, "retrieved in part"),
        ([STRAY], [cut(SOURCE, "reranker")], "cut-by-reranker", None, 0, "by the reranker"),
        ([], [cut(SOURCE, "reranker")], "cut-by-reranker", None, 0, "by the reranker"),
        ([STRAY], None, "not-in-context", None, 0, "does not report"),
        ([STRAY], [Discarded(text="Bare.")], "not-in-context", None, 0, "cannot be checked"),
        ([STRAY], [Discarded(doc="a.md")], "not-in-context", None, 0, "cannot be checked"),
        ([HEAD], [cut(TAIL)], "partly-in-context", 2, 0.4, "The rest was retrieved at rank 2"),
        ([HEAD], [cut(HEAD)], "partly-in-context", None, 0.4, "The rest was never retrieved"),
        ([HEAD], None, "partly-in-context", None, 0.4, "Only 40% of a.md [100, 200)"),
        ([STRAY, SOURCE], None, "in-context", 2, 1, "still the answer failed"),
        ([TAIL, HEAD], [cut(SOURCE)], "in-context", 2, 1, "still the answer failed"),
        ([Context(text="x", doc="a.md")], [], "document-in-context", 1, 1, "is not known"),
    ],
)
async def test_how_far_the_source_got(contexts, discarded, kind, rank, share, words):
    diagnosis = (await evaluate(contexts, discarded)).diagnosis
    assert (diagnosis.kind, diagnosis.rank, diagnosis.share_in_context) == (kind, rank, share)
    assert words in diagnosis.explanation


async def test_nothing_is_claimed_without_a_failure_a_source_or_checkable_contexts():
    sourceless = Case(question="When?", references=["nine"])
    assert (await evaluate([STRAY], text="nine")).diagnosis is None
    for failed in (
        await evaluate(None),
        await evaluate([STRAY], case=sourceless),
        await evaluate([Context(text="Bare.")]),
    ):
        assert (failed.passed, failed.diagnosis) == (False, None)


async def test_a_passage_against_bare_text_and_against_discarded_without_text():
    case = Case(question="When?", references=["nine"], passages=["It opens at nine."])
    bare = await evaluate([Context(text="Other.")], [Discarded(text=SOURCE.text)], case=case)
    assert bare.diagnosis.kind == "cut-by-k"
    assert (await evaluate([STRAY], [cut(SOURCE)], case=case)).diagnosis.kind == "not-in-context"


async def test_one_of_two_ids_is_a_part():
    case = Case(question="When?", references=["nine"], context_ids=["x", "y"])
    diagnosis = (await evaluate([Context(text="", id="x")], [], case=case)).diagnosis
    assert (diagnosis.kind, diagnosis.share_in_context) == ("partly-in-context", 0.5)


async def test_a_right_answer_is_not_blamed_for_a_retrieval_score():
    both, low = ("answer-match", "context-mrr"), [STRAY, STRAY, STRAY, SOURCE]
    assert (await evaluate(low, text="nine", scorers=both)).diagnosis.kind == "retrieval-score"
    assert (await evaluate(low, scorers=["context-mrr"])).diagnosis.kind == "retrieval-score"
    assert (await evaluate(low, scorers=both)).diagnosis.kind == "in-context"
    lucky = (await evaluate([STRAY], [], text="nine", scorers=both)).diagnosis
    assert lucky.kind == "never-retrieved"
    assert lucky.explanation.endswith("The answer itself passed.")


async def test_refusals():
    unanswerable = Case(question="When?", expect_refusal=True)
    assert (await evaluate([STRAY], case=unanswerable)).diagnosis.kind == "should-have-refused"
    assert (await evaluate([STRAY], case=unanswerable, text=REFUSAL)).diagnosis is None
    assert "the system refused" in (await evaluate([SOURCE], text=REFUSAL)).diagnosis.explanation
    forbidden = CASE.model_copy(update={"expect_refusal": True})
    unjudged = await evaluate([STRAY], [], case=forbidden, scorers=["context-hit"])
    assert unjudged.diagnosis.kind == "never-retrieved"


async def test_a_result_view_carries_it_both_ways():
    result = await evaluate([STRAY], [cut(SOURCE)])
    view = ResultView.of(Row("r", CASE, result))
    assert view.model_dump()["diagnosis"]["kind"] == "cut-by-k"
    assert ResultView.model_validate_json(view.model_dump_json()).to_result() == result


async def test_a_document_that_the_system_spells_with_its_folder_is_pointed_out():
    result = await evaluate([SOURCE.model_copy(update={"doc": "docs/a.md"})])
    assert result.diagnosis.explanation.startswith("If docs/a.md is the test's a.md, spell both")
