import json
import random
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from benchmarks.arena_decisions import picks_until_demotion
from calibrant.domain.webhook import Webhook
from calibrant.errors import ConflictError
from calibrant.features.arena.changes import announce_changes
from calibrant.features.arena.demoting import current_tally
from calibrant.features.workspaces.opening import open_database
from calibrant.operations import (
    arena,
    arena_learning,
    calibration,
    evaluating,
    releases,
    runs,
    suites,
)
from calibrant.store.graduation import changes
from calibrant.store.tables import deliveries
from tests.support.project import numbered_tests
from tests.support.rivals import Rivals

BOTH = ["bot@1", "bot@2"]


@pytest.fixture
def database(project):
    with open_database() as database:
        yield database


def listen(rivals):
    """Gives a function that lists the events in the outbox. Nothing is sent."""
    fields = {"description": "", "events": [], "created_by": "ada", "created_at": datetime.now(UTC)}
    rivals.workspace.webhooks.add(Webhook(id="hook", url="https://ci.test/", **fields), b"")

    def events():
        with rivals.workspace.database.read() as connection:
            bodies = connection.scalars(select(deliveries.c.body).order_by("created_at"))
            return list(map(json.loads, bodies))

    return events


def test_a_winner_graduates_loses_live_and_each_step_rolls_back(project, any_database):
    rivals = Rivals(project, any_database)
    events = listen(rivals)
    assert "has no finished run" in rivals.graduate(release="bot@2", mode="apply").reasons[0]
    rivals.run()

    dry = rivals.graduate()
    assert (dry.release, dry.eligible, dry.applied) == ("bot@2", True, False)
    assert dry.evidence.comparison.difference == pytest.approx(0.6)
    assert (rivals.state(), rivals.trail()) == ((BOTH, "bot@1", "bot@1"), [])

    graduated = rivals.graduate(mode="apply").change
    assert rivals.state() == (BOTH, "bot@2", "bot@2")
    assert (graduated.evidence, graduated.routing.before) == (dry.evidence, "bot@1")

    rivals.prefer("bot@1", "bot@2", 29)
    assert rivals.state() == (BOTH, "bot@2", "bot@2")
    rivals.prefer("bot@1", "bot@2", 1)
    assert rivals.state() == (["bot@1"], "bot@1", "bot@1")
    assert rivals.graduate(mode="apply").reasons == ["People picked bot@1 over it, 30 times to 0."]

    with pytest.raises(ConflictError, match="newest first"):
        rivals.roll_back(change=graduated.id)
    rivals.roll_back()
    rivals.prefer("bot@1", "bot@2", 1)  # The picks that demoted it do not do so again.
    assert rivals.state() == (BOTH, "bot@2", "bot@2")
    rivals.roll_back(change=graduated.id)
    assert rivals.state() == (BOTH, "bot@1", "bot@1")
    with pytest.raises(ConflictError, match="no graduation or demotion left"):
        rivals.roll_back()

    kinds = ["graduated", "demoted", "rolled_back", "rolled_back"]
    assert [event["type"] for event in events()] == [f"arena.{kind}" for kind in kinds]
    assert events()[1]["data"]["live"]["losses"] == 30
    arena.delete_arena_preset(rivals.caller, preset="live")
    assert rivals.trail() == [(kind, "bot@2") for kind in kinds]


def test_a_failure_halfway_changes_nothing_and_a_lost_event_is_sent_later(
    project, database, monkeypatch
):
    rivals = Rivals(project, database)
    events = listen(rivals)
    rivals.run()

    def crash(*arguments, **fields):
        raise OSError

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(changes, "write_preset", crash)
        rivals.graduate(mode="apply")
    assert (rivals.state(), rivals.trail()) == ((BOTH, "bot@1", "bot@1"), [])

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr("calibrant.features.arena.changes.emit", crash)
        rivals.graduate(mode="apply")
    assert events() == []
    announce_changes(database)
    assert [event["type"] for event in events()] == ["arena.graduated"]


def test_the_best_of_several_must_win_by_more_and_a_critical_test_must_have_been_run(
    project, database
):
    rivals = Rivals(project, database, knows=(3, 6, 2, 4))
    estimate = project.json("arena", "run", "support", "--estimate")
    assert (estimate["targetCalls"], project.calls()) == (80, 0)
    outcome = project.json("arena", "run", "support")
    assert {each["correctedFor"] for each in outcome["comparisons"]} == {6}
    assert project.json("compare", "bot@2", "bot@1")["verdict"] == "better"

    refused = project.json("arena", "graduate", "support", "--apply", code=1)
    assert (refused["release"], refused["evidence"]["correctedFor"]) == ("bot@2", 3)
    assert "not clearly better" in refused["reasons"][0]

    added = {"id": "new", "question": "Question <1>", "tags": ["Critical"], "references": ["x"]}
    suites.add_tests(rivals.caller, suite="support", tests=[added])
    assert "1 of them critical" in rivals.graduate().reasons[-1]
    assert rivals.trail() == []


def test_a_judge_must_have_been_checked_against_people(project, database):
    rivals = Rivals(project, database, scorer="llm-correctness", tests=numbered_tests(30))
    # Faithfulness skips every answer of a chat system, so nobody could rate it.
    scorers = ["llm-correctness", "llm-faithfulness"]
    suites.edit_suite(rivals.caller, suite="support", scorers=scorers)
    old, _ = rivals.run().runs
    [reason] = rivals.graduate(mode="apply").reasons
    assert "not calibrated" in reason
    waived = rivals.graduate(mode="apply", allow_uncalibrated=True)
    assert waived.change.evidence.calibration == "uncalibrated"
    rivals.roll_back()

    for result in runs.list_results(rivals.caller, run=old.id).results:
        calibration.create_calibration_rating(
            rivals.caller,
            test_result_id=result.id,
            scorer_key="llm-correctness",
            score=result.score,
        )
    assert rivals.graduate(mode="apply").change.evidence.calibration == "calibrated"


def test_a_challenger_is_demoted_without_rerouting_and_the_last_variant_stays(project, database):
    rivals = Rivals(project, database)
    rivals.run()
    arena.edit_arena_preset(rivals.caller, preset="live", auto_demote=False)
    rivals.prefer("bot@1", "bot@2", 30)
    assert rivals.trail() == []
    assert "People picked bot@1 over it" in rivals.graduate().reasons[0]

    arena.edit_arena_preset(rivals.caller, preset="live", auto_demote=True)
    rivals.prefer("bot@1", "bot@2", 1)
    assert "has been demoted" in rivals.caller.listener.notices[-1]
    rivals.prefer("bot@2", "bot@1", 31)
    assert rivals.state() == (["bot@1"], "bot@1", "bot@1")
    assert "won 0 and lost 31" in project.cli("arena", "changes").out
    assert project.json("arena", "leaderboard")["matchupCount"] == 62


def test_a_rollback_keeps_what_was_changed_by_hand_since(project, database):
    rivals = Rivals(project, database, knows=(3, 9, 1))
    rivals.run()
    arena.edit_arena_preset(rivals.caller, preset="live", variants=["bot@1"])
    assert "has graduated" in project.cli("arena", "graduate", "support", "--apply").out
    arena.edit_arena_preset(rivals.caller, preset="live", variants=["bot@2", "bot@3"])
    releases.activate_release(rivals.caller, release="bot@3")
    assert project.json("arena", "rollback")["routing"] is None
    assert rivals.state() == (["bot@1", "bot@3"], "bot@1", "bot@3")


def test_one_voter_cannot_change_what_is_served(project, database):
    rivals = Rivals(project, database, knows=(3, 9, 1))
    rivals.prefer("bot@1", "bot@3", 30, end_user="eve")
    rivals.prefer("bot@2", "bot@1", 30, end_user="eve")
    rivals.prefer("bot@2", "bot@1", 5, end_user="ada")
    assert rivals.state() == (BOTH, "bot@1", "bot@1")
    arena_learning.erase_end_user_text(rivals.caller, end_user="eve")
    rivals.prefer("bot@2", "bot@1", 1, end_user="ada")
    assert rivals.state() == (BOTH, "bot@1", "bot@1")
    rivals.prefer("bot@2", "bot@1", 4, end_user="bob")
    assert rivals.state() == (["bot@2"], "bot@2", "bot@2")


@pytest.mark.parametrize("any_database", ["postgresql"], indirect=True)
def test_work_at_the_same_time_loses_no_pick_and_graduates_once(project, any_database):
    rivals = Rivals(project, any_database)
    rivals.prefer("bot@2", "bot@1", 1)
    [first] = rivals.workspace.impressions.stream()

    def slow_import():
        yield None, first.model_copy(update={"id": "imported"})
        wait([threads.submit(rivals.prefer, "bot@2", "bot@1", 1)], timeout=0.3)

    with ThreadPoolExecutor() as threads:
        rivals.workspace.impressions.add(slow_import())
    tally = current_tally(rivals.workspace, rivals.workspace.presets.find("live"))
    assert tally.wins["bot@2", "bot@1"] == 3

    rivals.run()
    with ThreadPoolExecutor() as threads:
        tries = [threads.submit(rivals.graduate, release="bot@2", mode="apply") for _ in range(3)]
    assert sum(isinstance(each.exception(), ConflictError) for each in tries) == 2
    assert rivals.trail() == [("graduated", "bot@2")]


def test_a_demotion_leaves_alone_a_release_that_was_activated_by_hand(project, database):
    rivals = Rivals(project, database, knows=(0, 10, 1))
    arena.edit_arena_preset(rivals.caller, preset="live", variants=BOTH)
    releases.activate_release(rivals.caller, release="bot@3")
    rivals.run(until_decided=True, concurrency=1)
    early, _, replaced = rivals.graduate().notes
    assert "stopped early" in early
    assert "would replace bot@3" in replaced
    rivals.prefer("bot@2", "bot@1", 30)
    assert rivals.state() == (["bot@2"], "bot@2", "bot@3")


def test_graduation_goes_by_the_suite_as_it_is_now(project, database):
    rivals = Rivals(project, database)
    _, new = rivals.run().runs
    evaluating.rescore_run(rivals.caller, run=new.id, scorers=["answer-match"])
    rivals.run(scorers=["answer-match"])
    assert rivals.graduate().evidence.run_id == new.id

    tests = numbered_tests(20)
    tests[9]["tags"] = ["critical"]  # One that it failed.
    suite = {"name": "support", "scorers": ["exact-match", "llm-relevance"], "tests": tests}
    suites.import_suite_file(
        rivals.caller, path=project.write("s.json", json.dumps(suite)), replace=True
    )
    unused, lacking = rivals.graduate(release="bot@2").reasons[-2:]
    assert "not graded by" in unused
    assert "1 of them critical" in lacking


def test_equal_variants_are_seldom_demoted_and_a_weak_one_soon():
    rng = random.Random(1)
    assert sum(bool(picks_until_demotion(0.5, 400, rng)) for _ in range(40)) <= 2
    weak = [picks_until_demotion(0.35, 400, rng) for _ in range(40)]
    assert sum(bool(found and found[1] == "challenger") for found in weak) >= 36
