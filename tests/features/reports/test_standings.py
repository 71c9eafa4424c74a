import pytest

from calibrant.features.reports.comparison import compare
from calibrant.features.reports.standings import standings
from tests.support.evidence import ERROR, evidence, scorer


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
