import pytest

from calibrant.domain.case import Case
from calibrant.features.generation.collection import Collection

FIRST = {
    "question": "How many sensors can one Trellis G1 gateway serve at a single site?",
    "references": ["30 sensors"],
    "doc": "g1.md",
    "span": (10, 50),
}


@pytest.mark.parametrize(
    ("changes", "is_kept"),
    [
        ({"question": FIRST["question"].upper(), "references": ["40"], "doc": "b.md"}, False),
        (
            {
                "question": "How many sensors does one Trellis G1 gateway serve at a site?",
                "doc": "b.md",
            },
            False,
        ),
        ({"question": "What is its capacity?", "span": (20, 60)}, False),
        ({"question": "How many valves fit in a box?", "span": (50, 90)}, True),
        ({"question": FIRST["question"].replace("G1", "G2"), "references": ["200 sensors"]}, True),
    ],
)
def test_only_tests_that_ask_the_same_are_duplicates(changes, is_kept):
    collection = Collection()
    collection.add(Case(**FIRST))
    collection.add(Case(**FIRST | changes))
    assert (len(collection), collection.dropped["duplicate"]) == ((2, 0) if is_kept else (1, 1))


def test_unanswerable_questions_are_compared_by_their_words():
    collection = Collection()
    for question in "Who founded the company?", "Who has founded this company?", "Who audits it?":
        collection.add(Case(question=question, expect_refusal=True))
    assert [case.question for case in collection.tests()] == [
        "Who founded the company?",
        "Who audits it?",
    ]
