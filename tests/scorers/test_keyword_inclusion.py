import pytest

from tests.support.scoring import build, grade


async def test_given_keywords_need_no_reference():
    scorer = build("keyword-inclusion", keywords=["refund", "30 days", "receipt", "cat"])
    verdict = await grade(scorer, "Refunds in this category take thirty days.")
    assert verdict.score == 0.5
    assert 'Missing: "receipt", "cat"' in verdict.reasoning


@pytest.mark.parametrize(
    ("answer", "references", "score"),
    [
        ("It is Paris.", ["Paris"], 1),
        ("France: Paris", ["Paris is in France."], 1),
        ("red and blue", ["red, green, blue, black"], 0.5),
        ("Lyon", ["Paris", "Lyon"], 1),
        ("It costs 1,200.", ["1,200 euros"], 0.5),
        ("nothing", ["The Who"], 0),
        ("商店九点开门", ["商店九点开门。周日休息！"], 0.5),
        ("商店九点开门", ["商店九点开门。周日休息"], 0.5),
    ],
)
async def test_keywords_from_the_references(answer, references, score):
    assert (await grade(build("keyword-inclusion"), answer, *references)).score == score
