"""What should stay the same as a store fills. `benchmarks.growth` checks the whole product."""

from datetime import UTC, datetime

import pytest
from sqlalchemy import UniqueConstraint

from calibrant.domain.case import Case
from calibrant.domain.rating import Offer, Rater
from calibrant.domain.release import Setup
from calibrant.domain.result import Result
from calibrant.domain.run import Plan, Run
from calibrant.domain.suite import SuiteSpec
from calibrant.errors import NotFoundError
from calibrant.features.calibration.answers import ResultFinder
from calibrant.features.releases.versions import find_release
from calibrant.features.suites.editing import add_tests, edit_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.operations import arena
from calibrant.store import tables
from calibrant.store.arena import impressions
from calibrant.store.calibration.ratings import Mark, NewRating, Ratings, Topic
from calibrant.store.runs import NewRun
from calibrant.store.schema import whole_schema
from calibrant.store.spool import Spool
from tests.support.arena_data import comparison
from tests.support.effort import effort

NEVER_DELETED = {"workspaces", "users", "budgets"}


@pytest.fixture
def workspace(any_database):
    with open_workspace() as workspace:
        yield workspace


def add_runs(workspace, ids, **fields):
    fields |= {"scorers": [], "threshold": 1, "test_count": 0, "created_at": datetime.now(UTC)}
    runs = [Run(**{"id": each, "system": "bot", "status": "completed"} | fields) for each in ids]
    workspace.runs.create([NewRun(run, Plan(scorers=[]), Spool(Case)) for run in runs], ids[0])


def release(workspace, slug, prompt):
    spec = {"type": "chat", "model": "m", "prompt": prompt}
    return workspace.releases.put(slug, Setup(spec=spec, folder="."))


def test_deleting_a_row_finds_those_that_refer_to_it_by_an_index():
    for table in whole_schema().tables.values():
        unique = (each for each in table.constraints if isinstance(each, UniqueConstraint))
        leading = {key.columns.keys()[0] for key in (table.primary_key, *table.indexes, *unique)}
        for reference in table.foreign_key_constraints:
            if reference.referred_table.name not in NEVER_DELETED:
                assert reference.column_keys[0] in leading, (table.name, reference.column_keys)


def test_a_suites_runs_are_found_without_going_through_the_others(workspace):
    suite = workspace.suites.create(SuiteSpec(name="old"), Spool(Case), None)
    add_runs(workspace, ["a", "b", "c"], suite="old", suite_id=suite.id, system="first")

    def steps():
        with effort() as spent:
            for choice in ({"suite": "old"}, {"suite": suite.id}, {"system": "first"}):
                found = workspace.runs.page(1, 1, **choice)
                assert [stored.run.id for stored in found] == ["b"]
            assert workspace.runs.latest(1, suite="old", systems=["first"])[0].run.id == "c"
        return spent.steps

    before = steps()
    add_runs(workspace, [f"run_{n}" for n in range(30)], suite="new")
    assert steps() <= before + 20


def test_a_launchs_and_a_tasks_runs_are_found_without_going_through_the_others(workspace):
    # Of two indexes that seem as good, SQLite takes the one made last.
    [tempting] = (
        each for each in tables.runs.indexes if each.name == "ix_runs_workspace_id_number"
    )
    with workspace.database.write() as connection:
        tempting.drop(connection)
        tempting.create(connection)
    add_runs(workspace, ["a"], suite="s")

    def steps():
        with effort() as spent:
            assert (len(workspace.runs.of_launch("a")), workspace.runs.trials_of("task")) == (1, [])
        return spent.steps

    before = steps()
    add_runs(workspace, [f"run_{n}" for n in range(10)], suite="s")
    assert steps() <= before + 10


def test_releases_are_listed_in_one_query_and_found_without_their_siblings(workspace):
    for prompt in "abc":
        release(workspace, "bot", prompt)
    release(workspace, "other", "a")
    workspace.releases.activate(release(workspace, "other", "b"))
    with effort() as listing:
        active = [each.id for each in workspace.releases.all() if each.is_active]
    assert (active, len(listing.statements)) == (["bot@1", "other@2"], 1)
    assert workspace.releases.recent(1) == {"bot@1": True, "bot@3": False, "other@2": True}

    with effort() as before:
        assert find_release(workspace, "bot@2").version == 2
    for prompt in "defghijk":
        release(workspace, "bot", prompt)
    with effort() as after:
        assert find_release(workspace, "bot@2").version == 2
    assert after.steps <= before.steps + 10
    for unknown in ("bot@0", "bot@02", "bot@99999999999999999999", "bot@"):
        with pytest.raises(NotFoundError):
            find_release(workspace, unknown)


def test_impressions_are_added_a_page_at_a_time_and_streamed_in_one_pass(workspace, monkeypatch):
    caller = Caller(workspace)
    preset = arena.create_arena_preset(caller, name="live").id

    def add(numbers):
        logged = [comparison(str(n), external_id=str(n), winner="new") for n in numbers]
        with effort() as spent:
            ids = arena.import_picks(caller, impressions=logged).impression_ids
        return ids, len(spent.statements)

    def steps():
        with effort() as spent:
            asked = [int(each.question) for each in workspace.impressions.stream(picked=True)]
            latest = workspace.impressions.stream(preset, newest_first=True)
            assert [int(each.question) for each in latest][::-1] == asked == list(range(len(asked)))
        return spent.steps

    monkeypatch.setattr(impressions, "PAGE_SIZE", 2)
    (first, few), before = add(range(4)), steps()
    again, many = add([0, 4, *range(4, 40)])
    assert (again[0], again[1], many) == (first[0], again[2], few)
    assert steps() <= before * 11


def test_changing_a_suites_settings_leaves_its_tests_unread(workspace):
    first = workspace.suites.create(SuiteSpec(name="s"), Spool(Case, [Case(question="Q")]), None)
    with effort() as spent:
        second = edit_suite(Caller(workspace), "s", {"threshold": 0.1})
    assert not spent.touches("tests")
    assert (second.version, second.test_set, second.test_count) == (2, first.test_set, 1)


def test_one_test_is_changed_without_going_through_the_others(workspace):
    def steps(name, count):
        cases = [Case(id=str(n), question="Q") for n in range(2 * count)]
        workspace.suites.create(SuiteSpec(name=name), Spool(Case, cases[:count]), None)
        add_tests(workspace, name, Spool(Case, cases[count:]))
        with effort() as spent:
            add_tests(workspace, name, Spool(Case, [Case(id="new", question="Q")]))
            suite = edit_suite(Caller(workspace), name, {}, ["1", str(count)])
        assert suite.test_count == 2 * count - 1
        return spent.steps

    few = steps("few", 3)
    assert steps("many", 100) <= few + 50


def test_each_suites_latest_run_is_found_in_one_query(workspace):
    a, b, unrun = (workspace.suites.create(SuiteSpec(name=n), Spool(Case), None).id for n in "abc")
    add_runs(workspace, ["a1", "a2"], suite="a", suite_id=a)
    add_runs(workspace, ["b1"], suite="b", suite_id=b)
    with effort() as spent:
        latest = workspace.runs.latest_of_each([a, b, unrun])
    assert ([each.run.id for each in latest], len(spent.statements)) == (["b1", "a2"], 1)


def test_a_change_to_the_ratings_is_noticed_without_reading_them(workspace):
    add_runs(workspace, ["a"], suite="s")
    store, offer = Ratings(workspace), Offer(reason="unprompted", probability=None)
    topic = Topic(workspace.runs.get("a").answer_set, "key", "version")
    bases = [store.basis()]
    for score in (0, 1):
        mark = Mark("lot", "ada", "ada", score)
        [rated] = store.put([NewRating(topic, mark, offer, Rater(user_id="ada"), "", "", "", 1)])
        bases.append(store.basis())
    store.retract(rated)
    bases.append(store.basis())
    add_runs(workspace, ["unrated"], suite="s")
    with effort() as spent:
        assert store.basis() == bases[-1]
    assert (len(set(bases)), spent.touches("ratings")) == (4, False)


def test_presets_are_listed_without_a_query_for_each(workspace):
    caller = Caller(workspace)
    workspace.suites.create(SuiteSpec(name="s"), Spool(Case), None)

    def add_and_list(names):
        for count, name in enumerate(names, 1):
            arena.create_arena_preset(caller, name=name, suite="s")
            logged = [comparison(str(n), winner="new") for n in range(count)]
            arena.import_picks(caller, preset=name, impressions=logged)
        with effort() as spent:
            return arena.list_arena_presets(caller).presets, len(spent.statements)

    (_, few), (listed, many) = add_and_list("a"), add_and_list("bcd")
    assert many == few
    figures = [(each.suite_name, each.pick_count, each.judging.waiting_count) for each in listed]
    assert figures == [("s", count, count) for count in (1, 1, 2, 3)]


def test_results_named_by_id_are_read_a_page_at_a_time(workspace):
    fields = {"scorers": [], "threshold": 1, "test_count": 9, "created_at": datetime.now(UTC)}
    run = Run(id="run_a", suite="s", system="bot", status="completed", repeats=2, **fields)
    tests = Spool(Case, [Case(id=str(n), question="Q") for n in range(9)])
    placed = [(n // 2, Result(repeat=n % 2, error=str(n))) for n in range(18)]
    workspace.runs.create([NewRun(run, Plan(scorers=[]), tests, placed)], "launch")
    finder, numbers = ResultFinder(workspace), [17, 0, 5, 4, 5]
    with effort() as spent:
        ids = finder.reading_ahead([f"run_a.{n}" for n in numbers], str)
        rows = [finder.row(each)[1] for each in ids]
    found = [(row.case.id, row.result.error) for row in rows]
    assert found == [(str(n // 2), str(n)) for n in numbers]
    assert len(spent.statements) == 3
