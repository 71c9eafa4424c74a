import pytest

from calibrant.domain.score import Score
from calibrant.errors import InputError
from calibrant.features.reports.comparison import NotComparableError, compare
from calibrant.stats import paired_difference
from tests.support.evidence import ERROR, FAILED, PENDING, SKIPPED, evidence, scorer, trial


def new(tests, **fields):
    return evidence(tests, system="new", **fields)


def old(tests, **fields):
    return evidence(tests, system="old", **fields)


def notes(comparison):
    return " ".join(comparison.disclosure.notes)


def judged_by(*names):
    return [Score(score=1, judge=name) for name in names]


def test_is_a_minus_b():
    a, b = [1] * 20, [0] * 8 + [1] * 12
    comparison, expected = compare(new(a), old(b)), paired_difference(a, b)
    assert (comparison.verdict, comparison.difference, comparison.pair_count) == ("better", 0.4, 20)
    assert comparison.interval == (expected.low, expected.high)
    assert comparison.p_value == expected.p_value
    assert comparison.more_tests_needed is None
    assert (comparison.disclosure.a.score, comparison.disclosure.b.score) == (1, 0.6)
    assert compare(old(b), new(a)).verdict == "worse"


def test_pairs_by_id_whatever_the_order():
    tests = [trial(score, id=f"q{n}", question=f"Q{n}?") for n, score in enumerate([1, 0, 0.5])]
    comparison = compare(new(tests[1:]), old(tests[::-1]))
    assert (comparison.pair_count, comparison.difference, comparison.regressed_count) == (2, 0, 0)
    assert comparison.disclosure.b.unpaired_count == 1
    assert "1 test that only old (run-old) has" in notes(comparison)


def test_a_changed_question_is_left_out_and_a_changed_reference_is_kept():
    a = [trial(1, question="Other?"), trial(1, references=["new"]), trial(1, question="A  b? ")]
    comparison = compare(new(a), old([0, trial(1, references=["old"]), trial(1, question="A b?")]))
    assert (comparison.pair_count, comparison.difference) == (2, 0)
    assert "Left out: 1 test whose question changed" in notes(comparison)
    assert "Kept: 1 test whose references changed" in notes(comparison)


def test_uses_only_the_scorers_that_scored_both_sides():
    scorers = [scorer("match", weight=3), scorer("faithful")]
    a = new([{"match": 1, "faithful": 0}, {"match": 1, "faithful": 0}], scorers=scorers)
    b = old([{"match": 1, "faithful": SKIPPED}, {"match": 1, "faithful": 1}], scorers=scorers)
    comparison = compare(a, b)
    assert comparison.difference == -0.125
    assert comparison.disclosure.one_sided_scorers == ["faithful"]
    assert [(part.name, part.pair_count, part.difference) for part in comparison.by_scorer] == [
        ("match", 2, 0),
        ("faithful", 1, -1),
    ]


def test_errors_and_unscored_tests_are_left_out_and_disclosed():
    comparison = compare(
        new([1, ERROR, FAILED, 1, trial(0, refusal=True)]), old([1, 1, 1, SKIPPED, 0])
    )
    a, b = comparison.disclosure.a, comparison.disclosure.b
    assert (comparison.pair_count, comparison.difference) == (2, 0)
    assert (a.error_count, a.unscored_count, a.refusal_count, a.unpaired_count) == (1, 1, 1, 3)
    assert (b.error_count, b.unscored_count, b.refusal_count) == (0, 1, 0)
    assert "Left out for new (run-new): 1 error and 1 unscored result" in notes(comparison)


def test_repeats_are_averaged_and_add_no_pairs():
    comparison = compare(new([trial(1, 1, 1, 0)] * 3), old([0] * 3))
    assert (comparison.pair_count, comparison.difference) == (3, 0.75)
    assert comparison.verdict == "inconclusive"


def test_a_group_counts_as_one_cluster():
    comparison = compare(new([trial(1, group="ab"[n % 2]) for n in range(40)]), old([0] * 40))
    assert comparison.verdict == "inconclusive"
    assert "40 paired tests, worth as few as 2" in notes(comparison)


def test_an_unfinished_run_compares_on_what_it_has():
    comparison = compare(new([1, PENDING], status="interrupted"), old([0, 0]))
    assert comparison.pair_count == 1
    assert "new (run-new) is unfinished (interrupted), with 1 result pending" in notes(comparison)


def test_nothing_scored_on_both_sides_concludes_nothing():
    comparison = compare(new([1, ERROR]), old([FAILED, 1]))
    assert comparison.difference is comparison.interval is comparison.p_value is None
    assert (comparison.verdict, comparison.pair_count) == ("inconclusive", 0)


def test_says_how_many_more_tests_or_why_none_would_do():
    assert compare(new([1] * 10), old([0] * 2 + [1] * 8)).more_tests_needed in range(20, 50)
    tie = compare(new([1, 0]), old([0, 1]))
    assert tie.more_tests_needed is None
    assert "no gap for more tests to decide" in notes(tie)


def test_lists_the_largest_changes_with_the_lower_sides_reasons():
    a = new([0.9, trial(0.8, 0, answer="Wrong."), 0.5, 1, 1])
    comparison = compare(a, old([1, trial(1, answer="Right."), 1, 0.25, 1]), limit=2)
    assert (comparison.regressed_count, comparison.improved_count) == (3, 1)
    worst, second = comparison.regressions
    assert (worst.test_id, worst.score_a, worst.score_b, second.test_id) == ("t1", 0.4, 1, "t2")
    assert (worst.answer_a, worst.answer_b) == ("Wrong.", "Right.")
    assert worst.reasons == ["match: Worth 0."]
    assert comparison.improvements[0].reasons == ["match: Worth 0.25."]


@pytest.mark.parametrize(("other_tags", "verdict"), [(0, "worse"), (5, "inconclusive")])
def test_a_tags_verdict_is_corrected_for_the_number_of_tags(other_tags, verdict):
    others = [trial(1, tags=[f"z{n}"]) for n in range(other_tags)]
    a = [trial(int(n >= 6), tags=["billing"]) for n in range(30)] + others
    billing = compare(new(a), old([1] * len(a))).by_tag[0]
    assert (billing.name, billing.verdict) == ("billing", verdict)
    assert (billing.p_value < 0.05) == (billing.interval[1] < 0) == (verdict == "worse")


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (scorer("tone"), "only run-new has the scorer match; only run-old has the scorer tone"),
        (scorer(weight=2), "the weight of match is 1.* in run-new and 2.* in run-old"),
        (scorer(version="2"), "the version of match is 1 in run-new and 2 in run-old"),
        (scorer(judge="large"), "the judge of match is .* and large in run-old"),
    ],
)
def test_refuses_runs_graded_differently(other, message):
    a, b = new([1]), old([1], scorers=[other])
    with pytest.raises(InputError, match=message) as raised:
        compare(a, b)
    assert "calibrant rescore run-old --like run-new" in raised.value.message


def test_refuses_an_alias_that_moved_to_another_model():
    a, b = new(judged_by("model-june")), old(judged_by("model-may"))
    with pytest.raises(InputError, match="by model-june in run-new and by model-may in run-old"):
        compare(a, b)


def test_refuses_judges_that_only_partly_overlap():
    with pytest.raises(NotComparableError):
        compare(new(judged_by("may", "june")), old(judged_by("may", "may")))


def test_notes_a_judge_whose_name_varies_in_both_runs():
    a, b = new(judged_by("may", "june")), old(judged_by("june", "may"))
    assert "match was judged by june, may" in notes(compare(a, b))
    assert compare(a, b).disclosure.judges == ["june", "may"]


def test_a_threshold_changes_no_score_and_so_does_not_matter():
    assert compare(new([1]), old([1], scorers=[scorer(threshold=1)])).difference == 0


@pytest.mark.parametrize("change", [{"id": "other"}, {"question": "Other?"}])
def test_refuses_runs_with_no_test_in_common(change):
    with pytest.raises(InputError, match="no test in common"):
        compare(new([1]), old([trial(1, **change)]))
