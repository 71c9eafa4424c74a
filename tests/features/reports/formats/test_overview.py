import pytest

from calibrant.domain.findings import Gate
from calibrant.domain.result import NOT_RECORDED
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.overview import Overview
from calibrant.features.reports.gate import check_gate
from tests.support.evidence import ERROR, FAILED, PENDING, evidence, scorer
from tests.support.reports import report


def headlines(*runs, **gate):
    return Overview.of(report(*runs, **gate)).headlines()


def test_one_run_leads_with_its_score_and_interval():
    (headline,) = headlines(evidence([1, 1, 1, 0]))
    assert headline.sentence.startswith("bot scored 0.750 (95% interval 0.")
    assert headline.details == ["3 of 4 passed."]


def test_a_score_over_part_of_the_tests_is_a_warning():
    (headline,) = headlines(evidence([1, 1, FAILED, FAILED]))
    assert headline.tone == "warning"
    assert "2 of 4 scored" in headline.details[0]


@pytest.mark.parametrize(
    ("old", "new", "tone", "sentence"),
    [
        (0.2, 0.9, "good", "new is better than old by 0.700."),
        (0.9, 0.2, "bad", "new is worse than old by 0.700."),
        (1, 1, "neutral", "No clear difference between new and old. They score the same on"),
    ],
)
def test_two_runs_lead_with_the_comparison(old, new, tone, sentence):
    (headline,) = headlines(evidence([old] * 30, system="old"), evidence([new] * 30, system="new"))
    assert headline.tone == tone
    assert headline.sentence.startswith(sentence)


def test_an_open_comparison_says_how_many_tests_would_decide_it():
    both = report(evidence([1, 0, 0, 1], system="old"), evidence([1, 1, 0, 1], system="new"))
    more = both.comparisons[0].more_tests_needed
    assert f"About {more} more tests would decide it." in Overview.of(both).headlines()[0].sentence


def test_a_narrow_lead_is_not_called_a_win():
    runs = [evidence([1] * n + [0] * (20 - n), system=f"s{n}") for n in (5, 15, 14)]
    (headline,) = headlines(*runs)
    assert (
        headline.sentence == "s15 ranks first of 3 with 0.750, clearly ahead of s5 but not of s14."
    )


@pytest.mark.parametrize(
    ("passes", "ending", "leads"),
    [
        ((40, 39, 38), "but is not clearly ahead of s39 and s38.", []),
        ((40, 20, 19), "clearly ahead of all the others.", ["#2, #3", "", ""]),
        (
            (40, 39, 5, 4, 3, 2, 1),
            "clearly ahead of s5, s4, s3 and 2 more but not of s39.",
            ["#3 to #7"] * 2 + [""] * 5,
        ),
    ],
)
def test_a_ranking_says_who_is_clearly_ahead_of_whom(passes, ending, leads):
    runs = [evidence([1] * n + [0] * (40 - n), system=f"s{n}") for n in passes]
    overview = Overview.of(report(*runs))
    (headline,) = overview.headlines()
    assert headline.sentence.endswith(ending)
    assert overview.leads() == leads
    assert "p = 1.000" not in " ".join(headline.details)


@pytest.mark.parametrize("status", ["stopped", "cancelled", "interrupted", "running"])
def test_a_run_that_ended_early_says_how_to_go_on(status):
    runs = [evidence([1, PENDING], system=name, status=status) for name in "ab"]
    details = " ".join(headlines(*runs)[0].details)
    assert ("`calibrant retry run-a run-b`" in details) == (status != "running")
    assert ("--resume" in details) == (status != "running")


@pytest.mark.parametrize(
    ("outcome", "fields", "is_advised"),
    [
        (ERROR, {}, True),
        (FAILED, {}, True),
        (FAILED, {"rescored_from": "r0"}, True),
        (ERROR, {"rescored_from": "r0"}, False),
        (ERROR.model_copy(update={"error": NOT_RECORDED}), {}, False),
        (0, {}, False),
    ],
)
def test_a_retry_is_advised_only_where_it_can_help(outcome, fields, is_advised):
    advice = Overview.of(report(evidence([1, outcome], **fields))).retry_advice()
    assert ("`calibrant retry run-bot`" in (advice or "")) == is_advised


def test_runs_graded_differently_are_not_called_better():
    (headline,) = headlines(
        evidence([0] * 30, system="old"), evidence([1] * 30, scorers=[scorer(version="2")])
    )
    assert "could not be compared" in headline.details[0]


def test_a_failed_gate_comes_before_a_stop_and_the_score():
    run = evidence([1, PENDING], status="stopped", stop_reason="The key was refused.")
    gate, stop, score = headlines(run, fail_under=0.7)
    assert (gate.tone, gate.sentence) == ("bad", "Gate failed for bot.")
    assert "0.7" in gate.details[0]
    assert stop.sentence == "The evaluation of bot stopped early, with 1 of 2 results done."
    assert stop.details[0] == "The key was refused."
    assert score.sentence.startswith("bot scored 1.000")


def test_no_score_is_never_shown_as_zero():
    assert [h.sentence for h in headlines(evidence([ERROR]))] == [
        "Nothing could be scored for bot."
    ]


def test_a_baseline_of_the_same_system_is_called_the_baseline():
    now, before = evidence([0] * 30, id="r2"), evidence([1] * 30, id="r1")
    overview = Overview(report(now).summaries, [], [check_gate(Gate(), now, before)])
    assert overview.headlines()[1].sentence == "bot is worse than bot (baseline) by 1.000."


@pytest.mark.parametrize(
    ("usd", "words"),
    [(None, "unknown"), (0, "$0"), (1e-6, "<$0.0001"), (0.0412, "$0.0412"), (1234.5, "$1,234.50")],
)
def test_cost(usd, words):
    assert wording.cost(usd) == words
