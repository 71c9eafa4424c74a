import signal
from pathlib import Path

import pytest
from hypothesis import settings

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

LONGEST = ("tests/live/", "tests/jobs/", "tests/test_")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile(
    "long", max_examples=5000, deadline=None, database=None, derandomize=False, print_blob=True
)
settings.load_profile("seeded")


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public evaluation data is not at ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_is_heard():
    """A shell's background job starts with it ignored, and would hand that to its children."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _own_store(tmp_path, monkeypatch):
    """No test may touch the store of the person who runs it."""
    monkeypatch.setenv("CALIBRANT_HOME", str(tmp_path / ".calibrant"))
    monkeypatch.delenv("CALIBRANT_WORKSPACE", raising=False)
    monkeypatch.delenv("CALIBRANT_SERVER", raising=False)
    monkeypatch.delenv("CALIBRANT_API_KEY", raising=False)
    monkeypatch.delenv("CALIBRANT_DATABASE_URL", raising=False)


@pytest.fixture(scope="session")
def postgres():
    """This process's own cluster."""
    from tests.support.postgres import Postgres

    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def postgres_database(_own_store, postgres, monkeypatch):
    """Points the environment at a fresh PostgreSQL store, and gives it open."""
    from calibrant.features.workspaces.opening import open_database

    with postgres.fresh_store() as url:
        monkeypatch.setenv("CALIBRANT_DATABASE_URL", url)
        with open_database() as database:
            yield database


@pytest.fixture(params=["sqlite", "postgresql"])
def any_database(_own_store, request):
    """The environment's store, fresh and open: once on SQLite, once on PostgreSQL."""
    from calibrant.features.workspaces.opening import open_database

    if request.param == "postgresql":
        yield request.getfixturevalue("postgres_database")
    else:
        with open_database() as database:
            yield database


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """This process's own."""
    from tests.support.browser import running_chromium

    with running_chromium(tmp_path_factory.mktemp("chromium")) as address:
        yield address


# Not for the session: Playwright holds an event loop, which async tests cannot share.
@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.connect_over_cdp(chromium)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder, and the command line in it."""
    from tests.support.project import Project

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CALIBRANT_DEBUG", "1")
    with Project(tmp_path) as project:
        yield project


def pytest_collection_modifyitems(items):
    """The longest first, or one process would be left to finish them alone."""
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))
