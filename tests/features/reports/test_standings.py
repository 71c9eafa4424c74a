import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.features.reports.comparison import compare
from calibrant.features.reports.pairing import Pairing, overall_gaps
from calibrant.features.reports.score_sheet import ScoreSheet
from calibrant.features.reports.standings import standings
from tests.support.evidence import ERROR, SKIPPED, evidence, scorer, trial
from tests.support.fuzzing import examples


def run(system, passes, **fields):
    return evidence([1] * passes + [0] * (40 - passes), system=system, **fields)


def pairs(comparisons):
    return [(each.disclosure.a.system, each.disclosure.b.system) for each in comparisons]


def test_one_run_has_no_standings():
    assert standings([run("only", 3)]) == []


def test_two_runs_are_the_later_minus_the_earlier():
    before, after = run("before", 30), run("after", 20)
    assert standings([before, after]) == [compare(after, before)]


def test_more_runs_are_ranked_and_corrected_for_every_possible_pair():
    low, top, middle = run("low", 5), run("top", 36), run("middle", 30)
    ranked, alone = standings([low, top, middle]), compare(top, middle)
    assert pairs(ranked) == [("top", "middle"), ("middle", "low")]
    assert alone.verdict == "better"
    assert [each.verdict for each in ranked] == ["inconclusive", "better"]
    assert ranked[0].p_value == pytest.approx(3 * alone.p_value)
    assert ranked[0].interval[0] <= 0
    assert "corrected for the 3 pairs" in ranked[0].disclosure.notes[-1]


def test_what_cannot_be_compared_is_left_out():
    odd, broken = run("odd", 1, scorers=[scorer(version="2")]), evidence([ERROR], system="broken")
    assert pairs(standings([odd, run("b", 20), broken, run("a", 30)])) == [("a", "b")]
    assert standings([odd, run("a", 30)]) == []


def wins(comparisons):
    sides = (side for each in comparisons for side in (each.disclosure.a, each.disclosure.b))
    return {side.system: side.clearly_ahead_of for side in sides}


def test_a_clear_gap_is_found_where_no_neighbours_differ():
    ranked = standings([run(str(passes), passes) for passes in (15, 30, 20, 25)])
    assert {each.verdict for each in ranked} == {"inconclusive"}
    assert wins(ranked) == {"30": ["run-20", "run-15"], "25": ["run-15"], "20": [], "15": []}


def test_a_win_must_hold_after_the_correction_for_all_pairs():
    assert compare(run("a", 36), run("c", 30)).verdict == "better"
    assert not any(wins(standings([run("a", 36), run("b", 33), run("c", 30)])).values())


def test_a_run_graded_differently_does_not_part_its_neighbours():
    odd = run("odd", 20, scorers=[scorer(version="2")])
    assert wins(standings([run("a", 40), odd, run("b", 5)])) == {"a": ["run-b"], "b": []}


def test_a_run_that_ranks_first_by_its_errors_is_beaten_on_the_tests_in_common():
    picky = evidence([0.8] * 20 + [ERROR] * 20, system="picky")
    ranked = standings([picky, run("whole", 20), run("last", 0)])
    assert wins(ranked)["whole"] == ["run-picky", "run-last"]
    assert wins(ranked)["picky"] == ["run-last"]


_SCORE = st.sampled_from([0, 0.5, 1, SKIPPED])
_OUTCOME = st.just(ERROR) | st.fixed_dictionaries({"x": _SCORE, "y": _SCORE})
_REPEATS = st.tuples(_OUTCOME, _OUTCOME)


@examples(60)
@given(st.lists(st.tuples(_REPEATS, _REPEATS, st.sampled_from([None, "g"])), min_size=1))
def test_the_quick_pairing_is_the_full_one(tests):
    scorers = [scorer("x"), scorer("y", weight=3)]
    a, b = (
        ScoreSheet(evidence([trial(*test[side], group=test[2]) for test in tests], scorers=scorers))
        for side in (0, 1)
    )
    b.share_tests_with(a)
    assert a.positions is b.positions
    quick, full = overall_gaps(a, b), Pairing(a, b).overall.gaps()
    assert (quick is None) == (full is None)
    if full:
        figures = full.count, full.mean, full.p_value
        assert (quick.count, quick.mean, quick.p_value) == pytest.approx(figures)
