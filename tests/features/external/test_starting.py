import pytest

from calibrant.errors import InputError, UnconfirmedCostError
from tests.support.external import answers


def test_an_import_is_a_run_of_the_tests_answered_with_its_provenance(bench):
    bench.suite(6, scorers=["exact-match", "llm-faithfulness"])
    given = [*answers(2, 1), {"testId": "t5", "text": "I can't help with that.", "latencyMs": 840}]
    run = bench.imported(given[::-1], source_note="Staging, 12 October")

    assert (run.status, run.score, run.test_count, run.refusal_count) == ("completed", 0.5, 4, 1)
    assert (run.mode, run.source_note, run.suite_test_count) == ("import", "Staging, 12 October", 6)
    assert (run.skipped_scorers, run.judge_calls) == (["llm-faithfulness"], 4)
    assert (run.median_latency_ms, bench.judge.requests) == (840, [])
    results = bench.project.results(run.id)
    assert [result["testId"] for result in results] == ["t0", "t1", "t2", "t5"]
    assert {result["scores"]["llm-faithfulness"]["status"] for result in results} == {"skipped"}


def test_over_300_judge_calls_need_confirming_and_skipped_scorers_count(bench):
    bench.suite(301, scorers=["exact-match", "llm-faithfulness"])
    assert bench.imported(answers(300)).judge_calls == 300
    with pytest.raises(UnconfirmedCostError, match="301 judge calls") as refusal:
        bench.imported(answers(301))
    assert (refusal.value.status, len(bench.workspace.runs.latest(9))) == (402, 1)
    assert bench.imported(answers(301), confirm_cost=True).scored_count == 301


def test_the_limits_of_an_import(bench):
    bench.suite(501)

    def of_length(count, length):
        return [answer | {"text": "é" * length} for answer in answers(count)]

    for given, field in [
        ([], "answers"),
        (answers(501), "answers"),
        (of_length(1, 20_001), "answers[0].text"),
        ([*of_length(100, 20_000), answers(101)[100]], "answers"),
        ([*answers(2), answers(1)[0]], "answers[2].testId"),
        ([*answers(1), {"testId": "nope", "text": ""}], "answers[1].testId"),
        ([{"testId": "t0", "text": "", "latencyMs": float("nan")}], "answers[0].latencyMs"),
    ]:
        with pytest.raises(InputError) as refusal:
            bench.imported(given)
        assert refusal.value.field == field
    assert bench.workspace.runs.latest(1) == []
    assert bench.imported(of_length(500, 4_000)).scored_count == 500
    assert bench.imported(of_length(1, 20_000)).scored_count == 1


def test_a_suite_that_only_grades_retrieval_is_refused(bench):
    bench.suite(scorers=["llm-faithfulness"])
    with pytest.raises(InputError, match=r"Every scorer .* reads retrieved contexts"):
        bench.imported(answers(1))
