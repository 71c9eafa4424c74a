import random
import re
from statistics import fmean

import pytest
from scipy.stats import spearmanr

from calibrant.domain.calibration import Item
from calibrant.features.calibration.agreement import agreement_report
from calibrant.features.calibration.measuring import measure_judge, measure_raters
from tests.support.rating_simulation import public_items


def items_of(human, **judges):
    return [
        Item(str(n), ratings={"ann": rating}, judges={j: s[n] for j, s in judges.items() if s[n:]})
        for n, rating in enumerate(human)
    ]


def ramp(count):
    return [n % 5 / 4 for n in range(count)]


@pytest.mark.parametrize("name", ["summeval", "hanna"])
def test_the_published_tables_are_reproduced(shared_data, name, monkeypatch):
    # The intervals are not in the tables, and would take most of the time.
    monkeypatch.setattr("calibrant.stats.agreement._MOST_BLOCKS", 2)
    section = (shared_data / "README.md").read_text(encoding="utf-8").split(f"## {name}\n")[1]
    table = re.findall(r"^\| (.+) \|$", section.split("\n## ")[0], re.MULTILINE)
    (_, *criteria), *judges, (_, *people) = (line.split(" | ") for line in table)
    assert len(judges) >= 6 and criteria[-1] == "pooled"
    for column, criterion in enumerate(criteria):
        items = public_items(shared_data / name, None if criterion == "pooled" else criterion)
        assert f"{measure_raters(items, 5).rho:.3f}" == people[column]
        for judge, *rhos in judges:
            assert f"{measure_judge(judge, items, (), 5).rho:.3f}" == rhos[column]


@pytest.mark.parametrize(
    ("count", "status", "cause"),
    [
        (0, "none", "no-ratings"),
        (29, "none", "too-few"),
        (30, "provisional", None),
        (49, "provisional", None),
        (50, "nominated", None),
    ],
)
def test_a_nomination_takes_thirty_ratings_and_fifty_to_confirm(count, status, cause):
    report = agreement_report(items_of(ramp(count), good=ramp(count)))
    assert (report.nomination.status, report.nomination.cause) == (status, cause)
    assert report.recommended_default_judge == (None if cause else "good")
    assert bool(report.nomination.next_steps) is (status != "nominated")


def test_a_constant_judge_is_never_nominated():
    report = agreement_report(items_of([1] * 45 + [0.5] * 5, flat=[1] * 50))
    [judge] = report.rho_per_judge
    assert (judge.rho, judge.interval, judge.kappa, judge.is_constant) == (None, None, 0, True)
    assert (report.recommended_default_judge, report.nomination.cause) == (None, "no-spread")
    assert "People gave" in agreement_report(items_of([1] * 30, a=ramp(30))).nomination.reason


def test_a_better_judge_on_too_few_ratings_does_not_stand_in_the_way():
    rough = [0.25, *ramp(40)[1:]]
    report = agreement_report(items_of(ramp(40), brief=ramp(10), rough=rough))
    assert [judge.judge for judge in report.rho_per_judge] == ["brief", "rough"]
    assert report.recommended_default_judge == "rough"
    assert [(each.item_id, each.gap) for each in report.disagreements] == [("0", 0.25)]


def test_a_missed_bar_is_explained_beside_how_people_agree():
    rng = random.Random(0)
    items = [
        Item(
            str(n),
            ratings={"ann": (n % 5 + rng.random() * 3) / 7, "bo": n % 5 / 4},
            judges={"weak": rng.random()},
        )
        for n in range(60)
    ]
    verdict = agreement_report(items).nomination
    assert verdict.cause == "below-bar" and "weak" in verdict.reason
    assert "alpha" in verdict.people and "ann" not in verdict.people
    assert any("corrected score" in step for step in verdict.next_steps)


def test_bias_cost_length_and_the_random_share_are_measured():
    rng = random.Random(0)
    items = [
        Item(
            str(n),
            ratings={"ann": (rating := rng.random() / 2)} if n < 60 else {},
            judges={"wordy": rating + n / 200},
            costs_usd={"wordy": 0.01 if n % 2 else None},
            answer_length=n,
            probability=0.2 if n < 20 else None,
        )
        for n in range(100)
    ]
    report = agreement_report(items)
    [judge] = report.rho_per_judge
    assert judge.bias == pytest.approx(fmean(range(60)) / 200) and judge.bias_interval[0] > 0
    assert (judge.cost_per_score_usd, judge.length_leaning.value) == pytest.approx((0.01, 1))
    expected = spearmanr([(item.human, item.judges["wordy"]) for item in items[:20]]).statistic
    assert (judge.n, judge.random_rho.n, judge.random_rho.value) == (
        60,
        20,
        pytest.approx(expected),
    )
    assert (report.corrected[0].n, report.disagreements[0].item_id) == (20, "59")
