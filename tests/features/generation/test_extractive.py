import pytest

from calibrant.features.generation.extractive import collect_blanks
from tests.support.generation import passage


def blanks(text, count=10):
    return collect_blanks([passage(text)], count, seed=0).tests()


@pytest.mark.parametrize(
    ("text", "gapped", "reference"),
    [
        (
            "- The plan costs **$1,299.50** for each year.",
            "The plan costs ____ for each year.",
            "$1,299.50",
        ),
        (
            "The S2 works down to -25 degrees in a frost.",
            "The S2 works down to ____ degrees in a frost.",
            "-25",
        ),
        (
            "All of the data is kept in New York now.",
            "All of the data is kept in ____ now.",
            "New York",
        ),
        (
            "Wipe the case with distilled water only.",
            "Wipe the case with ____ water only.",
            "distilled",
        ),
        (
            "A parcel that is lost on the way is\r\nreplaced in 10 days.",
            "A parcel that is lost on the way is replaced in ____ days.",
            "10",
        ),
        (
            "Die Lieferung dauert in der Regel 4 Tage.",
            "Die Lieferung dauert in der Regel ____ Tage.",
            "4",
        ),
        ("顾客可以在收货后30天内申请退货。", "顾客可以在收货后____天内申请退货。", "30"),
        ("我们的商店每天早上九点准时开门。", "我们的商店每天早上____准时开门。", "九点"),
        ("这家公司的总部位于杭州，员工不多。", "这家公司的总部位于____，员工不多。", "杭州"),
    ],
)
def test_the_most_telling_part_is_blanked_out(text, gapped, reference):
    [case] = blanks(text)
    assert case.question.endswith(gapped)
    assert case.question.startswith("填空" if "。" in text else "Fill in the blank")
    assert case.references == [reference]
    assert case.passages == [text[case.span[0] : case.span[1]]]


@pytest.mark.parametrize(
    "text",
    [
        "# A heading with 7 words in it.",
        "| A table row | with 7 cells in it | or so. |",
        "```\nPrint the first 10 lines of the file.\n```",
        "Is there a limit of 10 lamps for each order?",
        "Only 3 words.",
    ],
)
def test_what_is_no_statement_gives_no_test(text):
    assert blanks(text) == []


def test_a_blank_is_never_filled_by_the_rest_of_its_question():
    [case] = blanks("Order 12 lamps, and all 12 will be sent from Leeds.")
    assert case.references == ["Leeds"]


def test_a_citation_or_a_pointer_is_not_asked_for():
    [case] = blanks("Table 2 shows that the virus spread from Leeds (see above, 3) [14].")
    assert case.references == ["Leeds"]


def test_numbers_are_asked_for_before_words():
    [case] = blanks("Wipe the case with distilled water only. It weighs about 95 grams in all.", 1)
    assert case.references == ["95"]
