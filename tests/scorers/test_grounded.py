import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import grounding
from benchmarks.public_data import read_rows
from calibrant.domain.answer import Answer, Context
from calibrant.domain.suite import ScorerSpec
from calibrant.errors import InputError
from calibrant.llm import local
from calibrant.scorers.reading.claims import read_claims
from calibrant.scorers.reading.statements import read_statements
from calibrant.scorers.reading.support import Grounds
from tests.support.fuzzing import examples
from tests.support.local_models import local_extra
from tests.support.scoring import build, grade

__all__ = ["local_extra"]

POLICY = (
    "Customers can return unused items within 30 days of delivery for a full refund. "
    "Shipping takes 14 days. Sale items cannot be returned. "
    "Acme was founded by Maria Keller in Hamburg in 1998. The shop opens at 9 and closes at 18."
)


async def check(answer, *contexts, question="Well?", **options):
    given = Answer(text=answer, contexts=[Context(text=text) for text in contexts])
    return await grade(build("grounded", **options), given, question=question)


@pytest.mark.parametrize(
    ("answer", "context"),
    [
        ("You can return unused items within thirty days for a full refund [1].", POLICY),
        ("Customers may simply return unused items within 30 days of delivery.", POLICY),
        ("No, sale items can't be returned (source: policy.md).", POLICY),
        ("Sale items are not returnable.", POLICY),
        ("Hello! Based on the provided context, shipping takes 14 days. Anything else?", POLICY),
        ("Here is the policy:\n1. **Returns**: within 30 days\n2. **Shipping**: 14 days", POLICY),
        ("Shipping takes 14 days, and unused items get a full refund.", POLICY),
        ("Hamburg", POLICY),
        ("According to [1, 2], unused items get a full refund within 30 days [3-5].", POLICY),
        ("It fell 37% in Mali and 25% in Chad [1].", "It fell 37% in Mali [5], 25% in Chad [6]."),
        (
            "Take 5 milligrams daily with a glass of water.",
            "Take 5 mg daily with a glass of water.",
        ),
        ("Shipping costs $5 and takes 5 days.", "Shipping takes 5 days. Shipping costs 5 dollars."),
        ("He was born in 1980.", "He was born on April 21, 1980."),
        ("The fee is $1,200.", "The fee is 1200 dollars."),
        ("It is made in the EU.", "It is made in the European Union."),
        ("Guests pay shipping.", "Members do not pay shipping, but guests pay shipping."),
        ("No refunds are given on tickets.", "Refunds are not given on tickets."),
        ("It ships to Spain.", "It not only ships to Spain, but to Italy too."),
        ("Gift cards are not refundable.", "Gift cards are not\nrefundable."),
        ("Der Laden öffnet um 9 Uhr.", "Der Laden öffnet werktags um 9 Uhr."),
        ("商店早上9点开门", "我们的商店每天早上九点开门。"),
    ],
)
async def test_a_supported_answer_passes(answer, context):
    score = await check(answer, context)
    assert score.score >= 0.7
    assert all(claim.holds for claim in score.claims)


@pytest.mark.parametrize(
    ("answer", "context", "reason"),
    [
        ("You can return unused items within 60 days of delivery.", POLICY, "30, not 60"),
        ("You can return unused items within 14 days of delivery.", POLICY, "30, not 14"),
        ("The shop opens at 18.", POLICY, "9, not 18"),
        (
            "Valid ports are in the range [1, 9].",
            "Valid ports are in the range [1, 5].",
            "5, not 9",
        ),
        ("The default is [3].", "The default is [4].", "4, not 3"),
        ("Return unused items within 30 months of delivery.", POLICY, "30 days, not 30 months"),
        ("Return unused items within 30 months.", f"{POLICY} Cover is 30 months.", "30 days, not"),
        ("The usual daily dose is 5 g.", "The usual daily dose is 5mg.", "5 mg, not 5 g"),
        ("The fee for a late return is €5.", "The fee for a late return is $5.", "5 dollar, not"),
        ("Store the vaccine at 8 °F.", "Store the vaccine at 8 °C.", "8 c, not 8 f"),
        ("商品可以在30个月内退货。", "商品可以在30天内退货。", "30 天, not 30 月"),
        ("You cannot return unused items within 30 days of delivery.", POLICY, "opposite"),
        ("Sale items can be returned.", POLICY, "opposite"),
        ("Acme was founded by Maria Keller in Munich in 1998.", POLICY, 'not "munich"'),
        ("Globex was founded by Maria Keller in Hamburg in 1998.", POLICY, 'not "globex"'),
        ("Acme was founded by Maria Keller and Tom Fox in Hamburg.", POLICY, 'lacks "tom fox"'),
        ("We also offer free gift wrapping.", POLICY, '"wrapping"'),
        ("Vienna is in Australia.", "Vienna is in Austria.", 'not "australia"'),
        ("Your order is AB12345.", "Your order is AB12399.", "ab12345"),
        ("Die Firma sitzt in München.", "Die Firma sitzt in Hamburg.", "hamburg"),
        ("Der Laden öffnet sonntags nicht.", "Der Laden öffnet sonntags.", "opposite"),
        ("商店十点开门", "商店九点开门。周日休息！", "9, not 10"),
        ("商店周日不休息", "商店九点开门。周日休息！", "opposite"),
        ("公司的总部位于上海。", "公司的总部位于北京，成立于1998年。", "上海"),
    ],
)
async def test_a_changed_number_name_or_negation_fails(answer, context, reason):
    score = await check(answer, context)
    assert score.score < 0.55
    assert reason in score.claims[0].reasoning


@pytest.mark.parametrize(
    "text",
    [
        "It fell by 37% in Gambia [15], and 25% in Kenya [16].",
        "It fell by 37%.[1][2] In Kenya [3-5] 25 died (source: WHO, 2019) and 4 lived [116].",
        "Valid ports are in the range [1, 5].",
        "1) 20 days for shoes\n2) 30 days for hats",
        "No, it opens at 9.",
    ],
)
async def test_a_verbatim_quote_is_supported(text):
    assert (await check(text, text)).score == 1


async def test_it_shows_the_unsupported_sentences():
    score = await check("Shipping takes 14 days. Gift wrapping is free.", "Cats purr.", POLICY)
    assert [(claim.text, claim.holds) for claim in score.claims] == [
        ("Shipping takes 14 days.", True),
        ("Gift wrapping is free.", False),
    ]
    assert "1 of 2" in score.reasoning
    assert "Gift wrapping is free." in score.reasoning
    assert "Shipping" not in score.reasoning


@pytest.mark.parametrize("mark", ["！", ""])
async def test_chinese_is_scored_as_its_english_version(mark):
    answer = f"商店九点开门。周日休息{mark}"
    english = await check("The shop opens at nine. Closed on Sundays!", "The shop opens at nine.")
    chinese = await check(answer, "商店九点开门。")
    assert [claim.holds for claim in chinese.claims] == [True, False]
    assert chinese.score == pytest.approx(english.score, abs=0.05)
    assert (await check(answer, "商店九点开门。周日休息！")).score == 1


@pytest.mark.parametrize(
    "answer", ["", "...", "Yes.", "Hello! Thanks for asking. How can I help?", "您好！还有问题吗"]
)
async def test_an_answer_without_a_claim_is_skipped(answer):
    score = await check(answer, POLICY)
    assert (score.status, score.reasoning) == ("skipped", "The answer makes no claim to check.")


async def test_with_nothing_retrieved_nothing_is_supported():
    for contexts in ([], [""]):
        score = await check("Shipping takes 14 days.", *contexts)
        assert (score.score, score.claims[0].holds) == (0, False)
    only_ids = Answer(text="Shipping takes 14 days.", contexts=[Context(text="", id="7")])
    assert (await grade(build("grounded"), only_ids)).status == "skipped"


async def test_a_name_from_the_question_costs_no_more_than_another_word():
    case = (
        "The town of Rye opened its lighthouse in 1840.",
        "The town opened its lighthouse in 1840.",
    )
    assert (await check(*case, question="When did Rye open it?")).score > 0.6
    assert (await check(*case)).score < 0.4


async def test_support_is_found_anywhere_in_a_long_context():
    filler = " ".join(f"The item {number} costs {number % 7} euros." for number in range(1500))
    assert (await check("The item 1400 costs 0 euros.", filler)).score == 1
    assert (await check("Shipping takes 14 days.", filler.replace(".", "") + POLICY)).score > 0.9


TEXT = st.text("ab AB.,?!:\n19$不是商。ßİ")
WORDS = st.lists(
    st.sampled_from(
        [
            "not",
            "no,",
            "The",
            "shop",
            "Rye",
            "9",
            "1990",
            "but",
            "or",
            "不",
            "商",
            "店",
            "。",
            ".",
            "?",
            "$",
            "may",
        ]
    )
)


@examples(150)
@given(TEXT | WORDS.map(" ".join), TEXT | WORDS.map(" ".join))
def test_support_is_a_share_whatever_the_text(answer, context):
    source = Grounds(read_statements(context, "english"), {"shop"})
    for claim in read_claims(answer, "english"):
        assert 0 <= source.support(claim).share <= 1
        assert 0 <= source.support(claim, news_only=True).share <= 1


@pytest.mark.parametrize(("name", "floor"), [("begin-wow", 0.94), ("wice", 0.71)])
async def test_it_ranks_answers_as_people_do(shared_data, name, floor):
    rows = read_rows(shared_data / name)
    scores = await grounding.grade(rows, ScorerSpec(type="grounded"))
    assert grounding.auroc(rows, scores) >= floor
    assert scores.count(None) < 0.02 * len(rows)


def test_nli_without_the_extra_is_refused_before_the_run(monkeypatch):
    monkeypatch.setattr(local, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"Scorer 'grounded'.*\[local\]"):
        build("grounded", nli=True)


def test_nli_is_costly_and_another_version(local_extra):
    plain, default, as_typed, other = (
        build("grounded", nli=nli) for nli in (False, True, "true", "facebook/bart-large-mnli")
    )
    assert (plain.is_costly, default.is_costly) == (False, True)
    assert default.version == as_typed.version
    assert len({plain.version, default.version, other.version}) == 3


@pytest.mark.local_models
@pytest.mark.usefixtures("local_extra")
class TestWithTheRealModel:
    async def test_it_accepts_other_words(self):
        case = "Customers can send back unused goods within 30 days of delivery.", POLICY * 50
        assert (await check(*case)).score < 0.7 <= (await check(*case, nli=True)).score

    async def test_it_catches_an_opposite_word(self):
        context = "The price of a yearly ticket for students increased in the spring of 2020."
        case = context.replace("increased", "decreased"), context
        score = await check(*case, nli=True)
        assert score.score < 0.7 <= (await check(*case)).score
        assert "contradicted" in score.claims[0].reasoning

    async def test_the_english_model_is_not_asked_about_chinese(self):
        case = "商店周末开门。", "商店九点开门。"
        assert await check(*case, nli=True) == await check(*case)


@pytest.mark.parametrize(
    ("answer", "context", "conflict"),
    [
        ("Shipping takes at least 3 days.", "Shipping takes 3 to 5 days.", None),
        ("Call 555-1234 for help.", "For help, call 1-800-555-1234.", None),
        ("The tower is 1,083 feet tall.", "The tower is 330 metres (1,083 ft) tall.", None),
        ("The warranty lasts 2 years.", "The warranty lasts 24 months.", None),
        ("The Pro plan costs $20.", "The Basic plan costs $10, and Pro is priced at $20.", None),
        ("The Basic plan costs $20.", "The Basic plan costs $10, and Pro is priced at $20.", "10"),
        ("Shipping takes 7 days.", "Shipping takes 3 to 5 days.", "3"),
    ],
)
async def test_a_number_conflicts_only_with_one_for_the_same_thing(answer, context, conflict):
    [claim] = (await check(answer, context)).claims
    assert claim.reasoning.partition("says ")[2].partition(",")[0] == (conflict or "")
