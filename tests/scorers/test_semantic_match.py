import pytest

from benchmarks import grounding
from benchmarks.public_data import read_rows
from calibrant.domain.suite import ScorerSpec
from tests.support.local_models import local_extra
from tests.support.scoring import build, grade

__all__ = ["local_extra"]

POLICY = (
    "Unused items can be returned within 30 days of delivery. "
    "Refunds go to the original payment method."
)
CAPITAL = "What is the capital of France?", "The capital of France is Paris."
FREE = "Are returns free?"
HOW_LONG = "How long do I have to return items?", "You can return items within 30 days of delivery."


async def match(question, reference, answer, **options):
    return await grade(build("semantic-match", **options), answer, reference, question=question)


@pytest.mark.parametrize(
    ("question", "reference", "answer"),
    [
        (
            "What is the policy?",
            POLICY,
            "You have 30 days from delivery to return unused items, "
            "and the refund goes to your original payment method.",
        ),
        (*CAPITAL, "Paris"),
        (*HOW_LONG, "30 days."),
        (*HOW_LONG, "Within thirty days [1]."),
        ("Who?", "Abraham Lincoln", "It was Lincoln."),
        ("Which?", "The Who", "The band is The Who."),
        (FREE, "Yes, returns are free.", "Yes."),
        (FREE, "No, returns are not free.", "Returns aren't free."),
        ("何时？", "商店九点开门。周日休息！", "周日休息，商店9点开门"),
    ],
)
async def test_the_same_answer_passes(question, reference, answer):
    assert (await match(question, reference, answer)).score >= 0.7


@pytest.mark.parametrize(
    ("question", "reference", "answer"),
    [
        (*CAPITAL, "The capital of France is Berlin."),
        (*CAPITAL, "The capital of France"),
        ("Who?", "John Smith", "Jane Smith"),
        ("How long?", "30 days", "14 days"),
        ("How long?", "30 days", "30 months"),
        ("What dose?", "5 mg twice daily", "5 g twice daily"),
        ("What dose?", "The usual dose for adults is 5 mg.", "The usual dose for adults is 5 g."),
        (*HOW_LONG, "You can return items within 30 months of delivery."),
        (*HOW_LONG, "30 months."),
        (*HOW_LONG, "Not 30 days."),
        (*HOW_LONG, "14 days."),
        (FREE, "Yes, returns are free.", "No, returns are free only for members."),
        (FREE, "No, returns are not free.", "Returns are free."),
        ("What is the policy?", POLICY, "Unused items cannot be returned."),
        ("What is the policy?", POLICY, ""),
        ("何时？", "商店九点开门。周日休息", "商店十点开门。周日休息"),
    ],
)
async def test_another_answer_fails(question, reference, answer):
    assert (await match(question, reference, answer)).score < 0.5


async def test_it_shows_what_is_contradicted_and_what_is_missing():
    score = await match(
        "What is the policy?",
        f"{POLICY} Gift cards never expire.",
        "Unused items can be returned within 60 days of delivery. Gift cards never expire.",
    )
    assert [claim.holds for claim in score.claims] == [False, False, True]
    assert score.claims[0].reasoning == "The answer says 60, not 30."
    assert "Contradicted: “Unused items" in score.reasoning
    assert "Missing: “Refunds go" in score.reasoning


async def test_any_one_reference_will_do_and_none_is_a_skip():
    scorer = build("semantic-match")
    assert (await grade(scorer, "In Bombay.", "Mumbai", " ", "Bombay")).score == 1
    assert (await grade(scorer, "In Bombay.", " ")).status == "skipped"


async def test_on_short_references_it_does_as_well_as_answer_match(shared_data):
    rows = read_rows(shared_data / "nq301")
    ours = await grounding.grade(rows, ScorerSpec(type="semantic-match"))
    theirs = await grounding.grade(rows, ScorerSpec(type="answer-match"))
    assert grounding.auroc(rows, ours) >= grounding.auroc(rows, theirs) - 0.01


@pytest.mark.local_models
@pytest.mark.parametrize(
    ("question", "reference", "right", "wrong"),
    [
        (
            "What happens to a late parcel?",
            "The customer gets the money back if the parcel is late.",
            "If the parcel is delayed, the buyer is refunded.",
            "If the parcel is late, the customer gets no money back.",
        ),
        ("What is her job?", "a physician", "She is a doctor.", "She is a lawyer."),
    ],
)
async def test_the_real_model_knows_other_words(local_extra, question, reference, right, wrong):
    assert (await match(question, reference, right)).score < 0.7
    assert (await match(question, reference, right, nli=True)).score >= 0.7
    assert (await match(question, reference, wrong, nli=True)).score < 0.5
