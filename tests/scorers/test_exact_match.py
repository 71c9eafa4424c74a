import pytest

from tests.support.scoring import build, grade


@pytest.mark.parametrize(
    ("answer", "reference", "score"),
    [(" Paris\n", "Paris", 1), ("e\u0301", "é", 1), ("Paris.", "Paris", 0), ("42", "0042", 0)],
)
async def test_compared_as_typed(answer, reference, score):
    assert (await grade(build("exact-match"), answer, "other", reference)).score == score


async def test_letter_case_counts_unless_turned_off():
    strict = await grade(build("exact-match"), "PARIS", "Paris")
    assert strict.score == 0
    assert "case_sensitive" in strict.reasoning
    assert (await grade(build("exact-match", case_sensitive=False), "PARIS", "Paris")).score == 1
