import pytest

from calibrant.rag.query import Query
from calibrant.rag.quoting import quote
from calibrant.rag.terms import Analyser


@pytest.mark.parametrize(
    ("question", "contexts", "expected"),
    [
        (
            "When do you open?",
            ["Hats are red. We open at nine. Boots are blue."],
            "We open at nine.",
        ),
        ("商店几点开门？", ["周日休息！商店九点开门。欢迎光临"], "商店九点开门。"),
        ("Can I pay cash?", ["Hello.\n\n**Can I pay cash?**\nNo, cards only."], "No, cards only."),
        ("Is there parking?", ["Hello.\n\n## Parking\n\nBehind the shop."], "Behind the shop."),
        ("Sofa fee?", ["Sofa fee is $4. Hi.", "Sofa fee is $4. Bye."], "Sofa fee is $4."),
        (
            "Sofa fee?",
            ["Sofa fee: $4.  Sofa fee abroad: $9."],
            "Sofa fee: $4.  Sofa fee abroad: $9.",
        ),
        ("Sofa fee?", ["Sofa fee: $4. Hi. Sofa fee: $9."], "Sofa fee: $4.\nSofa fee: $9."),
        ("When do you open?", ["We open\nat nine. Hats are red."], "We open\nat nine."),
        ("No shared word", ["First. Second."], "First."),
        ("Parking", ["# Parking"], "# Parking"),
    ],
)
def test_the_best_sentences_are_quoted_verbatim(question, contexts, expected):
    assert quote(Query(question), contexts, Analyser()) == expected
