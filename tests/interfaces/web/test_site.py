"""Walks every page, so that a new one cannot forget who may open it."""

import re

import pytest

from calibrant.domain.invitation import ROLES, includes
from calibrant.interfaces.server import chat
from calibrant.interfaces.server.routes import PREFIXES
from calibrant.interfaces.web.page import all_pages
from calibrant.interfaces.web.rendering import assets, environment
from calibrant.operations.invitations import revoke_invitation
from tests.support.browser import Person

PAGES = {page.name: page for page in all_pages()}
FOR_RATERS = ("", "rate", "vote")
"""What a rater may open must be blind. Only these paths are, and only they take a viewer's word."""


@pytest.fixture(scope="module")
def people(team):
    workspace = team.new_workspace()
    people = {role: Person(team, workspace, role) for role in ROLES}
    people["revoked"] = Person(team, workspace)
    revoke_invitation(team.operator(workspace), invitation=people["revoked"].invitation.id)
    people["key"] = team.key(workspace)
    return people


def test_every_page_needs_a_sign_in_its_role_and_on_a_write_the_token(team, people):
    rows, admin = team.rows(), people["admin"]
    for name, page in PAGES.items():

        def status(person=None, page=page, **headers):
            own = {"Cookie": person.cookie, "X-CSRF-Token": person.csrf_token} if person else {}
            sent = own | {name.replace("_", "-"): value for name, value in headers.items()}
            path = re.sub("{.*?}", "none", page.path)
            return team.request(page.method, path, headers=sent).status

        assert status() == status(people["revoked"]) == 401, name
        assert status(Authorization=f"Bearer {people['key']}") == 401, name
        for role in ROLES:
            assert includes(role, page.role) or status(people[role]) == 403, (name, role)
        if page.method == "GET":
            assert status(people[page.role]) in (200, 303, 400, 404), name
            continue
        for token in ("", people["editor"].csrf_token):
            assert status(admin, X_CSRF_Token=token) == 403, name
        assert status(admin, Sec_Fetch_Site="same-site") == 403, name
        assert status(admin, Origin="http://elsewhere.example") == 403, name
    assert team.rows() == rows


def test_a_role_fits_what_its_page_does():
    for name, page in PAGES.items():
        assert page.method in ("GET", "POST"), name
        if page.segments[0] not in FOR_RATERS:
            assert includes(page.role, "viewer" if page.method == "GET" else "editor"), name


def test_no_route_goes_around_the_guard(team):
    unguarded = {route.path for route in team.app.routes} - {page.path for page in PAGES.values()}
    assert unguarded == {
        *("/healthz", "/metrics", "/openapi.json", "/static/{name}", "/sign-in", "/sign-out"),
        *(prefix + "/{path:path}" for prefix in PREFIXES),
        *chat.PATHS,
        # Published evidence is for outsiders.
        *("/trust/{trust_run}", "/trust/{trust_run}/", "/trust/{trust_run}/{name}"),
        "/.well-known/calibrant/keys/{workspace_id}",
    }


def test_the_api_refuses_a_cookie(team, people):
    headers = {"Cookie": people["admin"].cookie, "X-CSRF-Token": people["admin"].csrf_token}
    for path in ("/metrics", *(f"{prefix}/suites" for prefix in PREFIXES)):
        assert team.request("GET", path, headers=headers).status == 401


def test_text_cannot_become_markup(people):
    for path in ("/people", "/sign-in", "/no-such-page"):
        policy = people["admin"].get(path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    templates = environment()
    for name in templates.list_templates(extensions=["html"]):
        source = templates.loader.get_source(templates, name)[0]
        forbidden = r"\|\s*safe\b|autoescape false|\sstyle=|<style|\son[a-z]+=\"|<script>"
        assert name.startswith("report/") or not re.search(forbidden, source), name
    for name, asset in assets().items():
        assert not re.search(rb"innerHTML|outerHTML|insertAdjacentHTML", asset.content), name
