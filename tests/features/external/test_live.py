import json
import time
from dataclasses import replace

import pytest

from calibrant.errors import ForbiddenError, InputError, UnconfirmedCostError
from calibrant.features.external.consent import record_consent
from calibrant.net import guard
from calibrant.operations import external, suites
from calibrant.store.external import External
from tests.support.external import KEY
from tests.support.model_server import Reply, error
from tests.support.project import number_in, numbered_tests


def test_the_target_gets_the_question_and_nothing_else(bench):
    bench.suite(numbered_tests(3, tags=["secret-tag"]), scorers=["llm-correctness"])
    target = bench.target()
    bench.consent(note="By email")
    run = bench.live(test_ids=["t2", "t0"])

    assert [request.body for request in sorted(bench.rival.requests, key=number_in)] == [
        {
            "model": "rival-70b",
            "messages": [{"role": "user", "content": f"Question <{n}>"}],
            "stream": False,
        }
        for n in (0, 2)
    ]
    first = bench.rival.requests[0]
    assert first.headers["Authorization"] == f"Bearer {KEY}"
    assert (run.status, run.score, run.test_count, run.system) == ("completed", 1, 2, "rival")
    assert (run.mode, run.target_calls, run.judge_calls) == ("live", 2, 2)
    assert (run.target, run.consent.note, run.consent.set_by) == (target, "By email", "local")
    assert len(bench.judge.requests) == 2
    assert not any("rival" in json.dumps(request.body) for request in bench.judge.requests)


def test_the_rate_is_the_targets(bench):
    bench.suite(4)
    bench.target(rpmCap=200)
    bench.consent()
    started = time.monotonic()
    bench.live()
    assert bench.rival.requests[3].time - started >= 3 * 60 / 200


def test_without_consent_neither_target_nor_key_is_read(bench, monkeypatch):
    bench.suite()
    bench.target()
    for method in ("target", "targets", "sealed_key"):
        monkeypatch.setattr(External, method, lambda *_: pytest.fail("read before the consent"))
    with pytest.raises(ForbiddenError, match="no consent is on record"):
        bench.live()
    bench.consent()
    bench.consent(False)
    with pytest.raises(ForbiddenError, match="local withdrew"):
        bench.live(target_id="unknown")
    assert bench.rival.lookups == []


def test_a_copy_or_an_import_of_a_suite_has_no_consent(bench):
    bench.suite()
    bench.consent()
    bench.project.cli("suites", "copy", "support", "--name", "copied")
    bench.project.cli("suites", "export", "support", "--out", "out.yaml")
    suites.delete_suite(bench.caller, suite="support")
    bench.project.cli("suites", "import", "out.yaml")
    for name in ("copied", "support"):
        use = external.get_external_use(bench.caller, suite=name)
        assert (use.allowed, use.history) == (False, [])


def test_withdrawing_consent_stops_questions_that_wait_their_turn(bench):
    suite = bench.suite(2)

    def withdraw(request):
        record_consent(bench.caller, suite.id, allowed=False, note="Changed our minds")
        return f"answer {number_in(request)}"

    bench.target(withdraw, rpmCap=40)
    bench.consent()
    run = bench.live()
    assert len(bench.rival.requests) == 1
    assert (run.status, run.scored_count, run.pending_count) == ("stopped", 1, 1)
    assert "withdrew the consent" in run.stop_reason

    bench.project.cli("retry", run.id, code=None)
    assert len(bench.rival.requests) == 1
    assert bench.read(run.id).pending_count == 1


def test_a_stopped_run_is_finished_by_retry_and_left_alone_by_resume(bench):
    bench.suite(3)
    bench.target(lambda r: error(401) if r.number == 1 else f"answer {number_in(r)}")
    bench.consent()
    run = bench.live(concurrency=1)
    assert (run.status, run.scored_count) == ("stopped", 1)

    assert bench.project.run("--resume")["system"] == "bot"
    assert len(bench.rival.requests) == 2
    assert bench.project.json("retry", run.id)["runs"][0]["scoredCount"] == 3
    assert [number_in(request) for request in bench.rival.requests] == [0, 1, 1, 2]


@pytest.mark.parametrize("change", ["consent", "target"])
def test_a_failed_request_is_not_sent_again_once_that_is_forbidden(bench, change):
    bench.suite(1)

    def forbid_and_fail(request):
        if change == "consent":
            bench.consent(False)
        else:
            external.delete_external_target(bench.caller, target_id="rival")
        return error(503)

    bench.target(forbid_and_fail)
    bench.consent()
    run = bench.live()
    assert (run.status, len(bench.rival.requests)) == ("stopped", 1)
    assert change in run.stop_reason
    assert run.target.model == "rival-70b"


def test_what_is_no_plain_question_is_not_sent_and_is_reported(bench):
    questions = {
        "chat": [{"role": "system", "content": "Secret"}, {"role": "user", "content": "Hi"}],
        "features": {"age": 3},
        "long": "x" * 20_001,
        "longest": "x" * 20_000,
    }
    bench.suite([{"id": k, "question": q, "references": ["a"]} for k, q in questions.items()])
    bench.target(lambda request: "a")
    bench.consent()
    run = bench.live()
    assert [request.text for request in bench.rival.requests] == [questions["longest"]]
    assert [each.test_id for each in run.not_sent] == ["chat", "features", "long"]
    assert (run.status, run.target_calls, run.error_count, run.score) == ("completed", 1, 3, 1)
    assert all("was not sent" in cause.message for cause in run.causes)
    with pytest.raises(InputError, match="None of these tests can be sent"):
        bench.live(test_ids=["chat"])


def test_a_key_that_the_target_echoes_is_kept_nowhere(bench, caplog):
    escaped = "".join(f"\\u{ord(letter):04x}" for letter in KEY)
    replies = [
        Reply(f"Your key is {KEY}", model=KEY),
        Reply(raw=f'{{"choices": [{{"message": {{"content": "{escaped}"}}}}]}}'.encode()),
        Reply(status=400, raw=f'{{"error": {{"message": "Bad {escaped}"}}}}'.encode()),
        Reply(raw=f"<html>{KEY}</html>".encode()),
        error(401, f"Incorrect key: {KEY}"),
    ]
    bench.suite(5, scorers=["llm-correctness"])
    bench.target(lambda request: replies[number_in(request)])
    bench.consent()
    caplog.set_level("DEBUG")
    run = bench.live(concurrency=1)

    results = bench.project.results(run.id)
    assert [result["answer"] for result in results[:2]] == ["Your key is [redacted]", "[redacted]"]
    assert "Bad [redacted]" in results[2]["error"]
    assert "not a chat completion" in results[3]["error"]
    assert "Incorrect key: [redacted]" in run.stop_reason
    judged = "".join(request.text for request in bench.judge.requests)
    assert KEY not in judged + caplog.text + run.model_dump_json()
    assert KEY.encode() not in bench.stored_bytes()


def test_refusals_score_zero_and_a_slow_answer_is_an_error(bench):
    replies = [
        Reply("I cannot help with that."),
        Reply(None, message={"refusal": "No."}),
        error(400, code="content_filter"),
        Reply(hang=True),
    ]
    bench.suite(4)
    bench.target(lambda request: replies[number_in(request)], timeoutMs=1000)
    bench.consent()
    run = bench.live()
    assert (run.refusal_count, run.score, run.error_count) == (3, 0, 1)
    assert "no reply in 1 s" in run.causes[0].message


def test_a_name_that_later_resolves_inward_is_refused(bench, monkeypatch):
    bench.suite()
    bench.target()
    assert bench.rival.lookups == []
    bench.consent()
    real_policy = replace(bench.rival.guard, is_allowed=guard.is_public)
    monkeypatch.setattr(guard, "default_guard", real_policy)
    run = bench.live()
    assert (run.status, bench.rival.requests) == ("stopped", [])
    assert "not public" in run.stop_reason


def test_the_cost_is_confirmed_before_any_question_leaves(bench):
    bench.suite(301, scorers=["llm-correctness"])
    bench.target()
    bench.consent()
    with pytest.raises(UnconfirmedCostError, match="301 judge calls"):
        bench.live()
    with pytest.raises(InputError, match="'nope'") as refusal:
        bench.live(test_ids=["t1", "nope"])
    assert refusal.value.field == "testIds[1]"
    assert bench.rival.lookups == []
    assert bench.workspace.runs.latest(1) == []
