import secrets
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime
from threading import Barrier, Event, Thread

import pytest
from sqlalchemy import event, func, insert, select

from calibrant.domain.case import Case
from calibrant.domain.release import Setup
from calibrant.domain.suite import SuiteSpec
from calibrant.errors import ConflictError, InputError, StoreError
from calibrant.store import engines, tables
from calibrant.store.database import Database
from calibrant.store.schema import ensure_current
from calibrant.store.spool import Spool
from calibrant.store.workspaces import ensure_workspace
from tests.support.interrupts import interrupt_at_each_step

UNSTORABLE = ["a\0b", "a\ud800b"]


def together(action, count=4):
    barrier = Barrier(count)

    def act(number):
        barrier.wait()
        return action(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(act, range(count)))


def one_test(question="q"):
    return Spool(Case, [Case(id="t", question=question)])


def suite(name):
    return SuiteSpec(name=name)


def setup(target):
    return Setup(spec={"type": "python", "target": f"bot:{target}"}, folder=".")


def test_processes_that_start_together_make_the_schema_once(postgres):
    def start(_):
        with closing(Database(url)) as database:
            ensure_current(database)
            return ensure_workspace(database, "default").id

    with postgres.empty_database() as url:
        assert len(set(together(start))) == 1


def test_edits_made_together_take_turns(any_database):
    workspace = ensure_workspace(any_database, "default")
    suites, releases = workspace.suites, workspace.releases

    put = together(lambda n: suites.put(suite("put"), one_test(f"q{n}"), None))
    assert sorted(each.version for each in put) == [1, 2, 3, 4]

    def create(_):
        with suppress(ConflictError):
            return suites.create(suite("created"), one_test(), None)

    [created] = filter(None, together(create))

    def revise(number):
        with suppress(ConflictError):
            return suites.revise(
                created, created.spec, [("new", Case(id="new", question=str(number)))]
            )

    assert [each.version for each in together(revise) if each] == [2]
    released = together(lambda n: releases.put("bot", setup(f"f{n // 2}")))
    assert sorted(each.version for each in released) == [1, 1, 2, 2]
    releases.activate(releases.all("bot")[1])
    assert sum(together(lambda _: releases.roll_back("bot"))) == 1


def test_deleting_a_suite_takes_no_tests_from_one_being_made(any_database):
    suites = ensure_workspace(any_database, "default").suites

    def make_and_delete(number):
        for _ in range(5):
            made = suites.create(suite(f"suite {number}"), one_test(), None)
            assert len(list(suites.tests(made))) == 1
            suites.delete(made)

    together(make_and_delete)
    with any_database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.test_sets)) == 0


def test_what_a_database_cannot_hold_is_refused_or_not_found(any_database):
    workspace = ensure_workspace(any_database, "default")
    for name in [*UNSTORABLE, secrets.token_hex(4000)]:
        assert workspace.suites.find(name) is None
        assert workspace.releases.all(name) == []
        assert workspace.runs.get(name) is None
        assert workspace.runs.starting_with(name) == []
        assert workspace.runs.latest(5, suite=name, systems=[name]) == []
        assert workspace.archive.get_many([name]) == {}
        with pytest.raises(InputError, match="workspace name"):
            ensure_workspace(any_database, name)
        with pytest.raises(InputError, match="system name"):
            workspace.releases.put(name, setup("f"))
    with pytest.raises(InputError, match="suite name"):
        workspace.suites.create(suite("a\0b"), one_test(), None)
    for version in (2**31, 2**63, -(2**70)):
        with suppress(InputError):
            assert workspace.suites.find("any", version) is None


def test_text_and_times_come_back_as_they_went_in(any_database):
    workspace, name = ensure_workspace(any_database, "default"), "😀" * 200
    made = workspace.suites.create(suite(name), one_test("a\0b 商店"), None)
    found = workspace.suites.find(name)
    assert [case.question for case in workspace.suites.tests(found)] == ["a\0b 商店"]
    assert made.created_at.tzinfo is UTC
    assert abs((datetime.now(UTC) - made.created_at).total_seconds()) < 600


def test_a_write_that_fails_changes_nothing(any_database):
    with pytest.raises(StoreError) as raised, any_database.write() as connection:
        for _ in range(2):
            connection.execute(insert(tables.paces).values(key="private words", free_at=0))
    assert not raised.value.is_passing
    assert "private words" not in raised.value.message
    with any_database.read() as connection:
        assert connection.execute(select(tables.paces)).all() == []


@pytest.mark.parametrize("moment", ["in a statement", "as the block is entered"])
def test_a_write_that_ctrl_c_cut_short_does_not_hold_up_the_next(tmp_path, monkeypatch, moment):
    monkeypatch.setattr(engines, "LOCK_WAIT_SECONDS", 0.01)

    def interrupt(*_):
        raise KeyboardInterrupt

    with closing(Database(tmp_path / "store.db")) as database:
        with database.write() as connection:
            connection.exec_driver_sql("CREATE TABLE numbers (n)")
        add = "INSERT INTO numbers VALUES (1), (2) RETURNING n"
        if moment == "in a statement":
            # The traceback keeps the cursor alive.
            with pytest.raises(KeyboardInterrupt) as _kept, database.write() as connection:
                event.listen(connection, "after_cursor_execute", interrupt)
                connection.exec_driver_sql(add)
        else:
            never_left = database.write()
            never_left.__enter__().exec_driver_sql(add)
        with database.write() as connection:
            assert connection.exec_driver_sql("SELECT n FROM numbers").all() == []


@pytest.mark.parametrize("access", [Database.read, Database.write])
def test_ctrl_c_at_any_step_leaves_the_store_to_other_threads(tmp_path, monkeypatch, access):
    """Such as the heartbeat, which an interrupted command waits for."""
    monkeypatch.setattr(engines, "LOCK_WAIT_SECONDS", 0.01)

    def use(how):
        with how(database) as connection:
            connection.exec_driver_sql("SELECT 1").all()

    def write_from_another_thread():
        done = Event()
        Thread(target=lambda: (use(Database.write), done.set()), daemon=True).start()
        assert done.wait(20)

    with closing(Database(tmp_path / "store.db")) as database:
        use(access)
        assert interrupt_at_each_step(lambda: use(access), write_from_another_thread) > 100


def test_a_lost_connection_is_a_passing_fault(postgres, postgres_database):
    cache = ensure_workspace(postgres_database, "default").open_cache()
    assert cache.get("key") is None
    try:
        with pytest.raises(StoreError) as midway, postgres_database.write() as connection:
            postgres.stop()
            connection.execute(select(1))
        with pytest.raises(StoreError) as meanwhile:
            cache.get("key")
    finally:
        postgres.start()
    assert midway.value.is_passing and meanwhile.value.is_passing
    assert cache.get("key") is None
    assert ensure_workspace(postgres_database, "after").name == "after"


def test_a_refused_password_is_not_repeated(postgres):
    password = secrets.token_hex(8)
    with pytest.raises(StoreError, match="password authentication failed") as raised:
        ensure_current(Database(postgres.url.replace(postgres.password, password)))
    assert password not in "".join(traceback.format_exception(raised.value))
