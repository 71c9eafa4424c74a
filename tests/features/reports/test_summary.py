from dataclasses import replace

import pytest

from calibrant.domain.answer import Answer
from calibrant.domain.result import Result
from calibrant.domain.score import Score
from calibrant.features.reports.summary import summarize
from calibrant.stats import mean_interval
from tests.support.evidence import ERROR, FAILED, PENDING, SKIPPED, evidence, scorer, trial


def interval_of(scores, groups=None):
    estimate = mean_interval(scores, groups)
    return estimate.low, estimate.high


def test_a_failed_judge_is_counted_and_is_no_zero():
    summary = summarize(evidence([1, 1, FAILED, FAILED]))
    assert (summary.score, summary.interval) == (1, interval_of([1, 1]))
    assert (summary.result_count, summary.scored_count, summary.unscored_count) == (4, 2, 2)
    assert summary.by_scorer[0].failed_count == 2


def test_accounts_for_every_result():
    tests = [1, trial(0, refusal=True), ERROR, ERROR, FAILED, SKIPPED, PENDING]
    summary = summarize(evidence(tests))
    assert (summary.score, summary.pass_rate) == (0.5, 0.5)
    assert (summary.scored_count, summary.passed_count, summary.refusal_count) == (2, 1, 1)
    assert (summary.error_count, summary.unscored_count, summary.pending_count) == (2, 2, 1)
    assert [(cause.kind, cause.message, cause.count) for cause in summary.causes] == [
        ("error", "The system timed out.", 2),
        ("failed", "match: The judge's reply held no verdict.", 1),
        ("skipped", "match: The test has no reference.", 1),
    ]


@pytest.mark.parametrize("tests", [[], [trial(ERROR, tags=["a"]), SKIPPED]])
def test_what_is_unknown_is_none(tests):
    summary = summarize(evidence(tests))
    assert summary.score is summary.interval is summary.pass_rate is summary.pass_interval is None
    assert summary.median_latency_ms is None
    assert all(part.score is part.interval is None for part in summary.by_scorer + summary.by_tag)


def test_a_test_counts_once_however_many_repeats_were_scored():
    summary = summarize(evidence([trial(1, 1, 0.4), trial(0, ERROR, ERROR)]))
    assert summary.score == pytest.approx(0.4)
    assert summary.interval == pytest.approx(interval_of([0.8, 0]))
    assert summary.pass_rate == pytest.approx(1 / 3)


def test_every_interval_treats_a_group_as_one_cluster():
    scores, groups = [1, 1, 0, 0, 1, 1] * 4, list("aabbcc") * 4
    pairs = zip(scores, groups, strict=True)
    summary = summarize(evidence([trial(score, group=group, tags=["x"]) for score, group in pairs]))
    (by_scorer,), (by_tag,) = summary.by_scorer, summary.by_tag
    assert {
        summary.interval,
        summary.pass_interval,
        by_scorer.interval,
        by_scorer.pass_interval,
        by_tag.interval,
    } == {interval_of([1, 0, 1])}


def test_a_scorer_passes_by_its_own_threshold_even_zero_or_else_the_suites():
    scorers = [scorer("suite"), scorer("zero", threshold=0), scorer("high", threshold=0.9)]
    tests = [dict.fromkeys(["suite", "zero", "high"], value) for value in (0.1, 0.7, 0.8, 1)]
    summary = summarize(evidence(tests, scorers=scorers))
    assert [part.pass_rate for part in summary.by_scorer] == [0.75, 1, 0.25]


def test_a_scorer_keeps_its_verdict_where_another_failed():
    judged = Score(score=1, judge="model-2025")
    summary = summarize(evidence([{"a": 1, "b": judged}, {"a": 0, "b": FAILED}]))
    assert summary.score == 1
    assert [(part.score, part.judges) for part in summary.by_scorer] == [
        (0.5, []),
        (1, ["model-2025"]),
    ]


def test_tags_count_tests():
    tests = [trial(1, 0, tags=["b", "a", "a"]), trial(ERROR, ERROR, tags=["a"]), trial(1, 1)]
    by_tag = summarize(evidence(tests)).by_tag
    assert [(tag.tag, tag.score, tag.test_count, tag.scored_count) for tag in by_tag] == [
        ("a", 0.5, 2, 1),
        ("b", 0.5, 1, 1),
    ]


def test_worst_lists_low_scores_first_then_errors_and_each_test_once():
    tests = [ERROR, trial(0.6, 0.2), 1, {"match": 0.1, "tone": 0, "style": 1}, SKIPPED, PENDING]
    worst = summarize(evidence(tests)).worst
    assert [(failure.test_id, failure.reasons) for failure in worst] == [
        ("t1", ["match: Worth 0.2."]),
        ("t3", ["tone: Worth 0.", "match: Worth 0.1."]),
        ("t0", ["The system timed out."]),
    ]
    assert worst[0].result_id == "run-bot-1-1"


def test_lists_and_texts_stay_short():
    errors = [Result(status="error", error=f"Request {n} failed.") for n in range(1500)]
    summary = summarize(evidence([*errors, trial(0, answer="x" * 10_000)]))
    assert len(summary.worst) == 10
    assert len(summary.worst[0].answer) == 600
    assert len(summary.causes) == 6
    assert sum(cause.count for cause in summary.causes) == 1500


def test_reports_latency_and_truncation():
    answers = [Answer(text="a", latency_ms=ms, truncated=ms > 50) for ms in (10, 900, 20)]
    summary = summarize(evidence([trial(1, answer=answer) for answer in answers]))
    assert (summary.median_latency_ms, summary.truncated_count) == (20, 1)


def test_reads_the_run_once():
    run = evidence([1, 0])
    rows = [run.rows()]
    assert summarize(replace(run, rows=rows.pop)).score == 0.5
