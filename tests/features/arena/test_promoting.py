from concurrent.futures import ThreadPoolExecutor

import pytest

from calibrant.errors import ConflictError, InputError
from calibrant.features.external.consent import NoConsentError
from calibrant.operations import arena_learning as learning
from calibrant.operations import calibration, external
from calibrant.operations.evaluating import multi_release_run, retry_runs
from calibrant.operations.runs import list_runs
from calibrant.operations.suites import edit_suite
from tests.support.model_server import error


def cards(live, **fields):
    offered = calibration.next_priority_for_calibration(live.caller, suite_id="support", **fields)
    return [card for card in offered.items if card.test_id.startswith("imp_")]


def confirm(live, impression, **fields):
    return learning.confirm_reference(live.caller, suite="support", test=impression.id, **fields)


def test_a_pick_becomes_one_test_with_its_origin_and_its_answers_are_queued(any_database, live):
    asked = live.ask()
    with pytest.raises(ConflictError, match="no pick yet"):
        live.promote(asked)
    picked = live.pick(asked, winner="C")
    live.judge()
    calls = live.project.calls()

    with ThreadPoolExecutor(3) as threads:
        promotions = list(threads.map(live.promote, [asked] * 3))
    promotions.append(live.promote(asked, asked))

    assert sorted(each.tests[0].created for each in promotions) == [False, False, False, True]
    assert promotions[-1].suite_version == 2
    assert live.project.calls() == calls
    assert live.workspace.runs.latest(1) == list_runs(live.caller).runs == []
    assert len(list_runs(live.caller, system="red@1 (live)").runs) == 1
    [_, _, test] = live.tests()
    origin = test.metadata["arena"]
    assert (test.question, test.references) == (asked.question, [])
    assert (origin["candidateReference"], origin["winner"]) == (
        picked.answers[2].text,
        picked.pick.winner,
    )
    assert [(each["route"]["releaseSlugVersion"], each["score"]) for each in origin["answers"]] == [
        (each.variant, 0.5) for each in picked.answers
    ]
    assert sorted(card.answer for card in cards(live)) == sorted(a.text for a in picked.answers)


def test_a_candidate_grades_nothing_until_confirmed_and_then_meets_its_ratings(live):
    live.suite(scorers=["llm-correctness"])
    logged = live.log(old="It is worth 0.25", new="It is worth 1", winner="new")
    live.promote(logged)
    assert live.project.calls() == 0
    [run] = list_runs(live.caller, system="new (live)").runs
    assert run.unscored_count == 1
    [run] = multi_release_run(live.caller, suite="support", systems=["red"]).runs
    assert (run.scored_count, run.unscored_count) == (2, 1)

    queued = cards(live)
    assert [(card.references, card.offer.reason) for card in queued] == [([], "queued")] * 2
    for card in queued:
        calibration.create_calibration_rating(
            live.caller, test_result_id=card.test_result_id, scorer_key=card.scorer_key, score=0.75
        )
    rejected = learning.reject_reference(live.caller, suite="support", test=logged.id)
    assert rejected.origin.reference_status == "missing"
    with pytest.raises(InputError, match="Write the right one"):
        confirm(live, logged)

    confirmed = confirm(live, logged, reference="At nine.")
    assert (confirmed.references, confirmed.origin.reviewed_by) == (["At nine."], "local")
    assert learning.list_candidate_references(live.caller, suite="support").tests == []
    agreement = calibration.get_calibration_agreement(live.caller, suite_id="support")
    assert [judge.n for judge in agreement.rho_per_judge] == [2]
    [run] = multi_release_run(live.caller, suite="support", systems=["red"]).runs
    assert run.scored_count == 3


def test_conversations_are_promoted_alike_but_a_thumbs_down_is_no_candidate(live):
    messages = [{"role": "user", "content": "Hi"}, {"role": "user", "content": "Open?"}]
    imported = learning.import_conversations(
        live.caller,
        conversations=[
            {"question": "Why?", "answer": "Because.", "feedback": "down"},
            {"question": messages, "answer": "At nine."},
        ],
    )
    [down] = learning.list_conversations(live.caller, feedback="down").impressions
    assert down.id == imported.impression_ids[0]

    assert live.promote(*imported.impression_ids).queued_count == 2
    waiting = learning.list_candidate_references(live.caller, suite="support").tests
    assert [(each.question, each.origin.candidate_reference) for each in waiting] == [
        ("Why?", None),
        (messages, "At nine."),
    ]
    assert (live.project.calls("judge"), len(cards(live))) == (2, 2)


def test_earlier_consent_does_not_cover_an_end_users_question(live):
    bench = live.bench
    bench.target(lambda request: "Theirs.")
    bench.consent()
    logged = live.log("My own question", winner="new")
    promotion = live.promote(logged)
    assert promotion.needs_new_consent
    assert "does not cover" in promotion.notices[0]
    assert external.get_external_use(live.caller, suite="support").uncovered_test_count == 1

    with pytest.raises(NoConsentError, match=logged.id):
        bench.live()
    bench.live(test_ids=["t0"])
    assert len(bench.rival.requests) == 1

    assert bench.consent().uncovered_test_count == 0
    bench.rival.script = lambda request: error(400)
    failed = bench.live(test_ids=[logged.id])
    assert bench.rival.requests[-1].text == "My own question"

    edit_suite(live.caller, suite="support", remove_test_ids=[logged.id])
    bench.consent()
    [retried] = retry_runs(live.caller, runs=[failed.id]).runs
    assert "does not cover" in retried.stop_reason
    assert len(bench.rival.requests) == 2
