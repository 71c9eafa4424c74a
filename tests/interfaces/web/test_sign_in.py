import json
import logging
import signal
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.invitations import invite, invite_operator
from calibrant.features.workspaces.keys import create_key, revoke_key
from calibrant.features.workspaces.members import add_member, remove_member
from calibrant.store.invitations.tables import invitations
from tests.support.browser import watched_page
from tests.support.project import finish, numbered_tests
from tests.support.server import Server


def follow(server, link, **headers):
    return server.request("POST", "/sign-in", link.partition("#")[2].encode(), headers=headers)


def status_with(server, signed_in):
    cookie = signed_in.headers["Set-Cookie"].partition(";")[0]
    return server.request("GET", "/rate", headers={"Cookie": cookie}).status


def move_to_the_past(team, invitation, column):
    past = {column: datetime.now(UTC) - timedelta(seconds=1)}
    with team.database.write() as connection:
        connection.execute(update(invitations).filter_by(id=invitation.id).values(past))


def test_no_token_is_stored_or_logged(team, workspace, caplog):
    caplog.set_level(logging.DEBUG)
    call = team.session(workspace)
    link = call("POST invitations", {"user": "Bo"})["path"]
    signed_in = follow(team, link)
    cookie, *attributes = signed_in.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=lax"} <= set(attributes)
    assert status_with(team, signed_in) == 200
    kept = f"{team.rows()} {call('GET invitations')} {[vars(each) for each in caplog.records]}"
    assert "'operation': 'GET /rate'" in kept
    assert link.partition("#")[2] not in kept
    assert cookie.partition("=")[2] not in kept


@pytest.mark.parametrize("ending", ["expiry", "revocation", "removal"])
def test_a_link_and_its_sign_ins_end_together(team, workspace, ending):
    made = invite(team.operator(workspace), "Bo", "rater")
    devices = [follow(team, made.path), follow(team, made.path)]
    assert [status_with(team, each) for each in devices] == [200, 200]
    if ending == "expiry":
        move_to_the_past(team, made, "expires_at")
    elif ending == "revocation":
        team.session(workspace)(f"DELETE invitations/{made.id}")
    else:
        remove_member(team.workspace(workspace), add_member(team.workspace(workspace), "Bo").user)
    assert [status_with(team, each) for each in devices] == [401, 401]
    assert follow(team, made.path).status == 401


@pytest.mark.parametrize("ending", ["revocation", "removal"])
def test_links_end_with_the_key_or_the_member_that_made_them(team, workspace, ending):
    stored = team.workspace(workspace)
    keys = [create_key(stored, user=user) for user in ("eve", "eve", "ada")]
    devices = []
    for key in keys:
        headers = {"Authorization": f"Bearer {key.key}"}
        made = team.request("POST", "/api/v1/qa/invitations", {"user": "Bo"}, headers=headers)
        devices.append(follow(team, json.loads(made.text)["path"]))
    revoke_key(stored, keys[0].id) if ending == "revocation" else remove_member(stored, "eve")
    second = 200 if ending == "revocation" else 401
    assert [status_with(team, each) for each in devices] == [401, second, 200]


def test_signing_out_makes_the_cookie_useless(person):
    ada = person("rater")
    assert ada.post("/sign-out").status == 200
    assert ada.get("/rate").status == 401


def test_a_printed_link_works_once_and_not_for_long(team, workspace):
    used, unused = (invite_operator(team.workspace(workspace)) for _ in range(2))
    assert follow(team, used.path, Origin="http://elsewhere.example").status == 403
    signed_in = follow(team, used.path)
    assert follow(team, used.path).status == 401
    for each in (used, unused):
        move_to_the_past(team, each, "once_until")
    assert (status_with(team, signed_in), follow(team, unused.path).status) == (200, 401)


def test_a_key_cannot_make_itself_an_editor_but_an_admin_can_invite_one(team, workspace, person):
    call, admin = team.session(workspace), person("admin")
    call("POST invitations", {"user": "Bo", "role": "viewer"})
    call("POST invitations", {"user": "Bo", "role": "editor"}, status=403)
    call(f"DELETE invitations/{admin.invitation.id}", status=403)
    assert "/sign-in#" in admin.post("/people", user="Bo", role="admin").text


def test_servers_behind_a_tls_proxy_share_sign_ins(postgres_database, tmp_path):
    proxied = {"Origin": "https://evals.example", "Sec-Fetch-Site": "same-origin"}
    with Server(tmp_path) as first, Server(tmp_path) as second:
        signed_in = follow(first, invite(Caller(first.workspace()), "Bo", "rater").path, **proxied)
        cookie, *attributes = signed_in.headers["Set-Cookie"].split("; ")
        assert (cookie.startswith("__Host-"), "Secure" in attributes) == (True, True)
        page = first.request("GET", "/rate", headers={"Cookie": cookie}).text
        token = page.partition('data-csrf="')[2].partition('"')[0]
        headers = proxied | {"Cookie": cookie, "X-CSRF-Token": token}
        assert second.request("POST", "/sign-out", headers=headers).status == 200
        assert status_with(first, signed_in) == 401


def test_invitations_at_the_command_line(project):
    made = project.json("invitations", "create", "Bo", "--url", "https://evals.example/")
    assert (made["role"], made["url"]) == ("rater", f"https://evals.example{made['path']}")
    assert "viewer" in project.cli("invitations", "create", "Bo", "--role", "x", code=2).err
    project.cli("invitations", "revoke", made["id"])
    assert "revoked" in project.cli("invitations", "list").out


def test_view_signs_its_owner_in_to_run_a_suite_that_names_their_code(project, browser):
    project.write("viewed_bot.py", "def answer(question):\n    return 'answer 0'\n")
    systems = {"bot": {"type": "python", "target": "viewed_bot:answer"}}
    project.write("suite.yaml", {"name": "mine", "tests": numbered_tests(2), "systems": systems})
    project.cli("suites", "import", "suite.yaml")
    process = project.spawn("view", "--no-browser", "--json")
    printed = json.loads("".join(process.stdout.readline() for _ in range(4)))
    with watched_page(browser, printed["url"]) as page:
        page.goto(printed["signInUrl"])
        page.get_by_role("link", name="Go to suites").click()
        page.get_by_role("link", name="Not run yet").click()
        page.get_by_role("button", name="Start the run").click()
        expect(page.locator(".heading .chip")).to_have_text("completed")
        expect(page.locator(".figure .value").first).to_have_text("0.500")
    process.send_signal(signal.SIGTERM)
    ended = finish(process)
    assert (ended.code, "Traceback" in ended.err) == (0, False)
