import random
from statistics import fmean

import pytest

from benchmarks.arena_decisions import prefiltered_history, preset_of
from calibrant.features.arena import lineup
from calibrant.features.arena.predicting import History
from calibrant.operations import arena
from tests.support.project import numbered_tests
from tests.support.rivals import Rivals


def specialists():
    history = History()
    for n in range(20):
        history.add(f"How do I get a refund for order {n}?", {"money": 1, "tech": 0, "fair": 0.6})
        history.add(
            f"How do I reset the password of user {n}?", {"money": 0, "tech": 1, "fair": 0.6}
        )
    history.add("How do I get a refund?", {"young": 0})
    return history


@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("Can I get a refund?", "money"),
        ("Password reset", "tech"),
        ("Hello", "fair"),
        (None, "fair"),
    ],
)
def test_the_top_warm_variants_on_similar_questions_are_kept_with_every_cold_one(question, best):
    chosen = specialists().prefilter(["new", "young", "money", "tech", "fair"], question, top_k=1)
    assert chosen.recommended_keep == [best, "young", "new"]
    assert chosen.predictions[-1].predicted_score is None


def test_the_incumbent_and_one_other_are_always_asked():
    preset = preset_of(["money", "tech", "fair"]).model_copy(update={"prefilter_keep": 1})
    rng, history = random.Random(1), specialists()
    for question in ("Can I get a refund?", "Password reset") * 10:
        left_out = lineup.choose_left_out(history, preset, question, rng)
        assert "money" not in left_out
        assert len(left_out) <= 1


def test_it_saves_generations_and_keeps_the_best():
    rng = random.Random(1)
    saved, _, kept = zip(*(prefiltered_history(300, rng) for _ in range(8)), strict=True)
    assert fmean(saved) >= 0.4
    assert all(kept)


def test_the_live_arena_asks_fewer_and_reports_the_saving(project, any_database, monkeypatch):
    monkeypatch.setattr(lineup, "SECOND_CHANCE", 0)
    rivals = Rivals(project, any_database, knows=(5, 9, 1), tests=numbered_tests(30))
    arena.edit_arena_preset(rivals.caller, preset="live", prefilter_keep=1)
    assert arena.ask_arena(rivals.caller, question="Question <1>").left_out == []

    rivals.run()
    calls = project.calls()
    asked = arena.ask_arena(rivals.caller, question="Question <2>")
    assert (asked.left_out, asked.saved_usd) == (["bot@3"], pytest.approx(20e-6))
    chosen = project.json("arena", "prefilter", "support")
    assert project.calls() == calls + 2
    assert chosen["recommendedKeep"] == ["bot@2"]
    assert chosen["savings"] == {"generationsMade": 5, "generationsSaved": 1, "savedUSD": 20e-6}
    assert "saved 1 of 6 generations (17%)" in project.cli("arena", "prefilter", "support").out
