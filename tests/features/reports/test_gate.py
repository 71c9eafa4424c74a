import pytest

from calibrant.domain.findings import Gate
from calibrant.errors import InputError
from calibrant.features.reports.gate import check_gate
from tests.support.evidence import ERROR, FAILED, PENDING, SKIPPED, evidence, scorer, trial


def check(tests, baseline=None, **gate):
    old = None if baseline is None else evidence(baseline, system="old")
    return check_gate(Gate(**gate), evidence(tests), old)


def test_a_score_at_the_floor_passes_despite_rounding():
    verdict = check([0.1 + 0.7, 0.8], fail_under=0.8)
    assert (verdict.passed, verdict.reasons, verdict.comparison) == (True, [], None)


def test_a_score_just_below_the_floor_is_shown_with_enough_digits():
    assert check([0.69996], fail_under=0.7).reasons == [
        "The score of 0.69996 is below the required 0.7."
    ]


@pytest.mark.parametrize("missing", [FAILED, ERROR, PENDING])
def test_what_went_wrong_counts_as_zero(missing):
    verdict = check([1, 1, missing, missing], fail_under=0.7)
    assert (verdict.passed, verdict.score) == (False, 0.5)
    assert "counts 0 for 2 of 4 results" in verdict.reasons[0]


def test_one_failed_scorer_zeroes_the_whole_result():
    assert check([{"a": 1, "b": 1}, {"a": 1, "b": FAILED}], fail_under=0).score == 0.5


def test_a_repeat_in_error_counts_as_zero():
    assert check([trial(1, ERROR), trial(1, 1)], fail_under=0).score == 0.75


def test_a_test_that_no_scorer_applies_to_is_left_out():
    assert check([1, SKIPPED], fail_under=1).passed


@pytest.mark.parametrize("tests", [[], [SKIPPED], [ERROR], [PENDING]])
def test_nothing_scored_never_passes(tests):
    verdict = check(tests, fail_under=0)
    assert not verdict.passed
    assert verdict.reasons[0].startswith("Nothing was scored")


@pytest.mark.parametrize("outcome", [0.5, ERROR, FAILED, SKIPPED, PENDING])
def test_a_critical_test_must_pass_in_every_repeat(outcome):
    tests = [trial(1, 1, tags=["critical"]), trial(1, outcome, tags=["CRITICAL"]), trial(0, 0)]
    assert check(tests, fail_under=0).reasons == ["1 critical test did not pass: t1."]


def test_fails_when_worse_than_the_baseline_but_not_when_inconclusive():
    (reason,) = check([0] * 10 + [1] * 30, [1] * 40).reasons
    assert reason.startswith("The run is worse than the baseline by 0.250 (interval")
    assert check([0] * 2 + [1] * 38, [1] * 40).passed


@pytest.mark.parametrize("missing", [FAILED, ERROR, PENDING])
def test_crashing_on_hard_questions_cannot_beat_the_baseline(missing):
    verdict = check([missing] * 10 + [1] * 30, [0.6] * 10 + [1] * 30)
    assert (verdict.passed, verdict.comparison.pair_count) == (False, 40)
    assert verdict.comparison.regressions[0].score_a == 0
    assert verdict.comparison.regressions[0].reasons


def test_the_baselines_errors_are_no_gain():
    comparison = check([1] * 20, [ERROR] * 10 + [1] * 10).comparison
    assert (comparison.pair_count, comparison.difference) == (10, 0)


def test_a_loss_in_one_tag_fails_though_gains_elsewhere_hide_it():
    tests = [trial(0, tags=["refunds"])] * 12 + [trial(1, tags=["orders"])] * 12
    verdict = check(tests, [1] * 12 + [0] * 12)
    assert verdict.comparison.verdict == "inconclusive"
    (reason,) = verdict.reasons
    assert reason.startswith("The tests tagged 'refunds' are worse than in the baseline by 1.000")


def test_a_margin_needs_enough_tests_to_rule_the_loss_out():
    (reason,) = check([1] * 20, [1] * 20, margin=0.05).reasons
    assert "margin of 0.05 is not ruled out: over 20 paired tests" in reason
    assert check([1] * 100, [1] * 100, margin=0.05).passed


def test_a_margin_does_not_excuse_a_proven_loss():
    assert not check([0] * 10 + [1] * 190, [1] * 200, margin=0.5).passed


def test_a_margin_without_a_baseline_is_refused():
    with pytest.raises(InputError, match="Give a baseline"):
        check([1], margin=0.1)


@pytest.mark.parametrize(
    ("baseline", "reason"),
    [
        (evidence([ERROR]), "No test was scored in both"),
        (evidence([trial(1, id="other")]), "no test in common"),
        (evidence([1], scorers=[scorer(version="2")]), "graded differently"),
    ],
)
def test_a_baseline_that_cannot_be_compared_is_no_pass(baseline, reason):
    verdict = check_gate(Gate(), evidence([1]), baseline)
    assert not verdict.passed
    assert reason in verdict.reasons[0]
