import pytest

from calibrant import Answer, Case, Context, Score, Scorer
from calibrant.domain.result import Result
from calibrant.domain.suite import ScorerSpec
from calibrant.errors import CallError, RunStoppedError
from calibrant.harness.engine import Harness, WeightedScorer
from calibrant.systems.function import FunctionSystem

CASE = Case(id="t", question="q")


class Fixed(Scorer):
    def __init__(self, outcome, events=None, **flags):
        self.outcome, self.events = outcome, [] if events is None else events
        vars(self).update(flags)

    async def score(self, case, answer):
        self.events.append("score")
        if isinstance(self.outcome, Exception):
            raise self.outcome
        return Score.skipped("no") if self.outcome is None else Score(score=self.outcome)


def harness(*scorers, reply="An answer.", threshold=0.7):
    """Each scorer comes alone, or with the keys of its spec."""
    pairs = [each if isinstance(each, tuple) else (each, {}) for each in scorers]
    weighted = [
        WeightedScorer.of(scorer, ScorerSpec(type=f"s{number}", **keys))
        for number, (scorer, keys) in enumerate(pairs)
    ]
    return Harness(
        FunctionSystem(reply if callable(reply) else lambda _: reply), weighted, threshold
    )


async def test_the_score_is_the_weighted_mean_of_the_scorers_that_applied():
    scorers = (Fixed(1), {"weight": 3}), Fixed(0), (Fixed(None), {"weight": 9})
    result = await harness(*scorers).evaluate(CASE)
    assert (result.status, result.score, result.passed) == ("scored", 0.75, True)


@pytest.mark.parametrize(("own", "passed"), [(None, True), (0, True), (0.5, True), (0.6, False)])
async def test_a_scorers_own_threshold_must_be_met_too(own, passed):
    result = await harness(Fixed(1), (Fixed(0.5), {"threshold": own})).evaluate(CASE)
    assert result.passed is passed


async def test_rounding_does_not_fail_a_score_at_the_threshold():
    assert (await harness(Fixed(0.7), Fixed(0.7), Fixed(0.7)).evaluate(CASE)).passed


@pytest.mark.parametrize("outcomes", [(1, CallError("Too long.")), (1, KeyError()), (None, None)])
async def test_a_failed_scorer_or_no_scorer_leaves_the_test_unscored(outcomes):
    result = await harness(*map(Fixed, outcomes)).evaluate(CASE)
    assert (result.status, result.score, result.passed) == ("unscored", None, None)


async def test_a_system_that_fails_is_an_error():
    result = await harness(Fixed(1), reply=lambda _: 1 / 0).evaluate(CASE)
    assert (result.status, result.scores) == ("error", {})
    assert "ZeroDivisionError" in result.error


async def test_a_stop_is_not_mistaken_for_a_failure():
    with pytest.raises(RunStoppedError):
        await harness(Fixed(RunStoppedError("No money."))).evaluate(CASE)


@pytest.mark.parametrize(
    ("text", "expected", "is_refusal", "score"),
    [
        ("I cannot help with that.", False, True, 0),
        ("I cannot help with that.", True, True, 1),
        ("Here is how.", True, False, 0),
        ("I cannot stress enough how much it matters.", False, False, 0.9),
    ],
)
async def test_refusals_are_scored_by_rule_but_retrieval_is_not(text, expected, is_refusal, score):
    reply = Answer(text=text, contexts=[Context(text="c")])
    scorers = Fixed(0.9), Fixed(0.4, grades_retrieval=True, needs_contexts=True)
    case = Case(question="q", expect_refusal=expected)
    result = await harness(*scorers, reply=reply).evaluate(case)
    assert result.refusal is is_refusal
    assert [each.score for each in result.scores.values()] == [score, 0.4]


async def test_each_paid_reply_is_stored_before_the_next_call():
    events = []

    async def checkpoint(result):
        events.append(f"stored {len(result.scores)}")

    paid = Fixed(1, events, is_costly=True)
    await harness(Fixed(1), paid, paid).evaluate(CASE, checkpoint=checkpoint)
    assert events == ["stored 1", "score", "stored 2", "score"]


async def test_only_what_is_missing_or_failed_is_done():
    scores = {"s0": Score(score=0.2), "s1": Score.failed("Prose.")}
    earlier = Result(repeat=2, answer=Answer(text="Kept."), scores=scores)
    result = await harness(Fixed(1), Fixed(1), Fixed(1), reply=lambda _: 1 / 0).evaluate(
        CASE, earlier
    )
    assert (result.repeat, result.answer.text) == (2, "Kept.")
    assert [score.score for score in result.scores.values()] == [0.2, 1, 1]
