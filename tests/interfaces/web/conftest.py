from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.browser import Person, watched_page

expect.set_options(timeout=30_000)


@pytest.fixture
def person(team, workspace):
    """`person("viewer").get("/runs")` needs no browser."""
    return lambda role="admin", user="ada", workspace=workspace: Person(team, workspace, role, user)


@pytest.fixture
def open_page(browser, team, workspace):
    """`open_page("/runs", "viewer")` gives a Playwright page. Keywords go to its context."""
    with ExitStack() as stack:

        def open_page(path, role="admin", user="ada", workspace=workspace, **options):
            page = stack.enter_context(watched_page(browser, team.url, **options))
            if role:
                name, value = Person(team, workspace, role, user).cookie.split("=")
                page.context.add_cookies([{"name": name, "value": value, "url": team.url}])
            page.goto(path)
            return page

        yield open_page
