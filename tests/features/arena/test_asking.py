import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from calibrant.errors import BudgetError, CallError, ConflictError, InputError
from calibrant.features.arena.picks import preference_pairs
from calibrant.operations import arena
from calibrant.store.arena.claims import Claim
from tests.support.live_arena import SYSTEMS, script
from tests.support.model_server import Reply, error
from tests.support.project import wait_until


def test_answers_are_blind_until_the_pick_which_is_final(live):
    asked = live.ask()
    assert [each.label for each in asked.answers] == ["A", "B", "C"]
    for view in (asked, live.read(asked), arena.list_impressions(live.caller)):
        assert not any(f"{name}@" in view.model_dump_json() for name in SYSTEMS)
    with pytest.raises(InputError, match="Choose from: A, B, C"):
        live.pick(asked, winner="red@1")

    picked = live.pick(asked, winner="b")
    for answer in picked.answers:
        assert answer.text.startswith(f"Answer {SYSTEMS.index(answer.variant[:-2])} ")
        assert answer.route.release_slug_version == answer.variant
    assert picked.pick.winner == picked.answers[1].variant
    assert live.pick(asked, winner="B") == picked
    with pytest.raises(ConflictError):
        live.pick(asked, outcome="tie")
    assert [(pair.chosen, pair.rejected) for pair in preference_pairs(live.workspace)] == [
        (picked.answers[1].text, picked.answers[at].text) for at in (0, 2)
    ]


def test_answers_stay_within_their_presets_daily_budget(live):
    def ask(number):
        with suppress(BudgetError):
            return live.ask(f"Question {number}?", preset="live")

    live.server.script = lambda request: Reply(script(request), usage=(50, 1000), delay=0.01)
    cost = (50 * 1 + 1000 * 2) / 1e6
    live.edit(daily_answer_budget_usd=0.03)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(ask, range(8)))

    calls = live.project.calls()
    assert 0 < calls * cost <= 0.03
    preset = live.edit(daily_answer_budget_usd=calls * cost)
    assert preset.answers_spent_today_usd == pytest.approx(calls * cost)
    with pytest.raises(BudgetError, match="midnight UTC"):
        live.ask(external_id="late")
    assert live.project.calls() == calls
    arena.create_arena_preset(live.caller, name="other", variants=SYSTEMS)
    assert len(live.ask(preset="other").answers) == 3
    live.edit(daily_answer_budget_usd=1)
    assert len(live.ask(external_id="late", preset="live").answers) == 3


def test_the_order_is_shuffled(live):
    live.edit(variants=SYSTEMS[:2])
    firsts = set()
    while len(firsts) < 2:
        firsts.add(live.ask().answers[0].text)
        assert live.project.calls() < 80


def test_variants_are_asked_at_once_and_a_failing_or_hanging_one_spoils_nothing(live):
    async def two_fail(request):
        while live.server.peak_concurrency < 3:
            await asyncio.sleep(0.002)
        return {"red": error(500), "green": Reply(hang=True)}.get(request.model, "Fine.")

    live.ask("Warm them up.")
    live.server.script, live.server.peak_concurrency = two_fail, 0
    live.edit(wait_seconds=1.5)
    asked = live.ask()

    assert [(each.text, each.variant) for each in asked.answers] == [("Fine.", "blue@1")]
    assert [each.variant for each in asked.failures] == ["green@1", "red@1"]
    assert "no answer in 1.5 s" in asked.failures[0].error
    with pytest.raises(ConflictError, match="fewer than two"):
        live.pick(asked, winner="A")


def test_a_question_sent_again_pays_only_for_what_is_missing(live, monkeypatch):
    live.server.script = lambda request: error(401)
    with pytest.raises(CallError, match="No variant gave an answer"):
        live.ask(external_id="q1")

    def save_one_and_die(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    live.server.script, save = script, Claim.save
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Claim, "save", save_one_and_die)
        live.ask(external_id="q2")
    [cut_short, _] = arena.list_impressions(live.caller).impressions
    [kept] = cut_short.answers

    live.server.script = lambda request: "Later."
    whole = live.ask(external_id="q2")
    assert sorted(each.text for each in whole.answers) == [kept.text, "Later.", "Later."]
    assert len(live.ask(external_id="q1").answers) == 3
    calls = live.project.calls()
    assert (live.ask(external_id="q2"), live.project.calls()) == (whole, calls)
    with pytest.raises(ConflictError, match="another question"):
        live.ask("Something else", external_id="q2")


def test_a_question_in_hand_is_not_asked_twice(live):
    async def held(request):
        while not released:
            await asyncio.sleep(0.005)
        return "Here."

    released, live.server.script = False, held
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(live.ask, external_id="q")
        wait_until(lambda: live.project.calls() == 3)
        with pytest.raises(ConflictError, match="being answered"):
            live.ask(external_id="q")
        released = True
    assert (len(first.result().answers), live.project.calls()) == (3, 3)


def test_an_application_logs_its_own_answers_and_the_pick_later(live):
    logged = live.log(external_id="m1")
    assert [each.variant for each in logged.answers] == ["old", "new"]
    again = live.log(external_id="m1", winner="new")
    assert (again.id, again.pick.winner) == (logged.id, "new")
    assert live.log(outcome="both-bad").pick.outcome == "both-bad"
    with pytest.raises(InputError, match="either a `winner`"):
        live.log(outcome="tie", winner="A")
    with pytest.raises(InputError, match="question is empty"):
        live.log(" ")
    assert live.project.calls() == 0


def test_a_preset_pins_releases_and_keeps_what_an_edit_leaves_out(live):
    edited = live.edit(variants=["blue", "green@1"], daily_judge_budget_usd=3)
    assert (edited.variants, edited.incumbent) == (["blue@1", "green@1"], "blue@1")
    assert live.edit(incumbent="green").daily_judge_budget_usd == 3
    for fields in ({"variants": []}, {"variants": ["red", "red@1"]}, {"incumbent": "red"}):
        with pytest.raises(InputError):
            live.edit(**fields)
    assert live.edit().suite_name == "support"


def test_the_command_line_goes_from_a_question_to_a_confirmed_test(live):
    cli, as_json = live.project.cli, live.project.json
    assert "red@1 (incumbent)" in cli("arena", "presets", "list").out
    assert "@1" not in cli("arena", "ask", "Why?").out
    [asked] = as_json("arena", "impressions")["impressions"]
    assert "A was" in cli("arena", "pick", asked["id"], "a").out
    assert "Scored 1 impression" in cli("arena", "judge").out
    assert asked["id"] in cli("arena", "candidates").out
    assert "Added 1 test" in cli("arena", "promote", "support", asked["id"]).out
    assert asked["answers"][0]["text"] in cli("arena", "references", "support").out
    assert "has its reference" in cli("arena", "confirm", "support", asked["id"]).out
    assert "1 impression, 1 test" in cli("arena", "erase", asked["id"]).out
    assert as_json("arena", "presets", "edit", "live", "--no-judging")["judging"] is None
