import pytest

from calibrant.domain.answer import Discarded, Route
from calibrant.errors import CallError
from calibrant.systems.replies import to_answer


def cuts(contexts, candidates):
    answer = to_answer({"answer": "Hi", "contexts": contexts, "candidates": candidates})
    return [(each.text, each.cut_by) for each in answer.discarded]


@pytest.mark.parametrize(
    ("contexts", "discarded"),
    [
        ("ab", [("c", "k"), ("d", "k")]),
        ("ba", [("c", "k"), ("d", "k")]),
        ("cb", [("a", "reranker"), ("d", "k")]),
        ("abcd", []),
        ("", [(text, "reranker") for text in "abcd"]),
    ],
)
def test_what_cut_each_candidate(contexts, discarded):
    assert cuts(list(contexts), list("abcd")) == discarded


@pytest.mark.parametrize(
    ("context", "first", "second"),
    [
        ({"text": "trimmed", "id": 1}, {"id": 1}, {"id": 2}),
        ({"text": "a", "id": "doc"}, {"id": "doc"}, {"id": "doc"}),
        (
            {"text": "trimmed", "doc": "d", "span": [0, 5]},
            {"doc": "d", "span": [0, 5]},
            {"doc": "d", "span": [5, 9]},
        ),
        ("a", {"id": 1}, {"id": 2}),
    ],
)
def test_a_context_is_recognised_among_the_candidates(context, first, second):
    assert cuts([context], [{"text": "a"} | first, {"text": "b"} | second]) == [("b", "k")]


def test_discarded_and_index_ids_as_given():
    reply = {"answer": "Hi", "contexts": [], "index_id": 7, "ragVectorGroupId": "kb"}
    answer = to_answer(reply | {"discarded": ["a", {"doc": "b.md", "cut_by": "reranker"}]})
    assert answer.discarded == [Discarded(text="a"), Discarded(doc="b.md", cut_by="reranker")]
    assert answer.route == Route(rag_vector_index_id="7", rag_vector_group_id="kb")
    assert to_answer(reply).discarded is None
    with pytest.raises(CallError, match='"k" or "reranker"'):
        to_answer(reply | {"discarded": [{"text": "a", "cut_by": "filter"}]})


def test_candidates_without_contexts_are_not_retrieval():
    assert to_answer({"text": "Hi", "candidates": [{"finish_reason": "STOP"}]}).discarded is None
