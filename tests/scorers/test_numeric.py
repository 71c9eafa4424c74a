import pytest

from tests.support.scoring import build, grade


@pytest.mark.parametrize(
    ("reference", "answer", "score"),
    [
        ("1234", "It costs $1,234.00.", 1),
        ("1.10", "1.1", 1),
        ("$18", "She makes eighteen dollars.", 1),
        ("-3", "It fell to −3 °C.", 1),
        ("50%", "0.5", 1),
        ("50", "50 percent", 1),
        ("0.75", "3/4", 1),
        ("2 + 2 is 4\n#### 4", "4", 1),
        ("5", "15", 0),
        ("5", "5.5", 0),
        ("5", "-5", 0),
        ("5", "5,000", 0),
        ("50%", "0.5%", 0),
        ("1", "First, add them: 7.", 0),
        ("2", "1. Add\n2. Get 7", 0),
        ("9007199254740993", "9007199254740992", 0),
        ("5", "", 0),
    ],
)
async def test_equal_numbers(reference, answer, score):
    assert (await grade(build("numeric"), answer, reference)).score == score


@pytest.mark.parametrize("options", [{"tolerance": 0.1}, {"relative_tolerance": 0.1}])
async def test_tolerance_includes_its_edge(options):
    assert (await grade(build("numeric", **options), "1.1", "1")).score == 1
    assert (await grade(build("numeric", **options), "1.11", "1")).score == 0


@pytest.mark.parametrize("reference", ["Paris", "3 or 4"])
async def test_a_reference_that_is_not_one_number_is_a_skip(reference):
    assert (await grade(build("numeric"), "3", reference)).status == "skipped"
