import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.domain.case import Case
from calibrant.errors import InputError
from calibrant.features.tuning.splitting import never_held_out, split_tests
from tests.support.fuzzing import examples


def grouped(sizes):
    return [
        Case(id=f"t{group}-{n}", question=f"Question {group} {n}", group=f"g{group}")
        for group, size in enumerate(sizes)
        for n in range(size)
    ]


def ids(split):
    return [[case.id for case in part] for part in split]


@examples(25)
@given(st.lists(st.integers(2, 30), min_size=5, max_size=20), st.integers(0, 99))
def test_each_group_lies_whole_in_one_part_whatever_the_order(sizes, seed):
    tests = grouped(sizes)
    split = split_tests(tests, seed)
    assert all(split)
    assert sorted(case.id for part in split for case in part) == sorted(case.id for case in tests)
    assert sum(len({case.group for case in part}) for part in split) == len(sizes)
    assert ids(split_tests(tests[::-1], seed)) == ids(split)


def test_the_seed_decides_and_the_shares_hold():
    tests = grouped([1] * 100)
    assert [len(part) for part in split_tests(tests)] == [40, 25, 35]
    assert ids(split_tests(tests, 1)) != ids(split_tests(tests, 2))


def test_small_and_large_groups_are_held_out_alike_unless_they_are_outsize():
    tests = grouped([40, *[1] * 10, *[5] * 10])
    assert {case.group for case in never_held_out(tests)} == {"g0"}
    held_out = [case.group for seed in range(60) for case in split_tests(tests, seed).held_out]
    assert "g0" not in held_out
    of_single_tests = sum(int(group[1:]) <= 10 for group in held_out) / len(held_out)
    assert of_single_tests == pytest.approx(10 / 60, abs=0.02)


def test_the_first_tests_of_a_part_come_from_different_groups():
    search = split_tests(grouped([10] * 10)).search
    assert len({case.group for case in search[:4]}) == 4


def test_by_question_a_group_is_spread_over_the_parts():
    assert [len(part) for part in split_tests(grouped([20]), by="question")] == [8, 5, 7]


@pytest.mark.parametrize("by", ["group", "question"])
def test_copies_of_a_question_stay_together(by):
    tests = [*grouped([2] * 10), Case(id="copy", question="QUESTION 0 0?", group="other")]
    for seed in range(10):
        assert any({"copy", "t0-0"} <= set(part) for part in ids(split_tests(tests, seed, by)))


@pytest.mark.parametrize(
    ("sizes", "cause"), [([1] * 9, "needs 10 tests, and has 9"), ([9] * 4, "5 groups, and has 4")]
)
def test_a_small_suite_is_refused(sizes, cause):
    with pytest.raises(InputError, match=f"too small to split.*{cause}"):
        split_tests(grouped(sizes))
