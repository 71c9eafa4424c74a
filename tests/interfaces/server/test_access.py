"""Walks the catalogue. A new operation fails here until `EXERCISES` says how to call it."""

import json
from urllib.parse import quote, urlencode

import pytest

from calibrant.errors import ForbiddenError
from calibrant.features.workspaces import keys, members
from calibrant.features.workspaces.caller import Caller
from calibrant.interfaces.server.routes import PREFIXES, routes_of
from calibrant.operations.catalogue import CATALOGUE
from tests.support.exercises import EXERCISES, NAMING_A_RECORD, NAMING_NONE
from tests.support.team import TESTS

ROUTES = {route.operation.name: route for route in routes_of(CATALOGUE.values())}
LOCAL_ONLY = sorted(set(CATALOGUE) - set(ROUTES))


def send(team, route, fields, key, prefix=PREFIXES[0]):
    in_path = {name: quote(fields[name], safe="") for name in route.path_fields}
    rest = {name: value for name, value in fields.items() if name not in in_path}
    path = f"{prefix}/{route.path.format(**in_path)}"
    if route.has_body:
        return team.request(route.method, path, rest, key=key)
    return team.request(route.method, f"{path}?{urlencode(rest, doseq=True)}", key=key)


@pytest.fixture(scope="module")
def stranger(team):
    """A workspace with records of its own, which must not stand in for the missing ones."""
    return team.furnish(team.new_workspace()).workspace


@pytest.fixture(scope="module")
def lasting(team):
    return team.furnish(team.new_workspace())


@pytest.mark.parametrize("name", ROUTES)
def test_an_operation_needs_a_key_its_scope_and_the_right_workspace(team, lasting, stranger, name):
    assert name in EXERCISES, f"Add {name} to tests/support/exercises, to check its access."
    route = ROUTES[name]
    changes_records = route.operation.risk != "read" and name in NAMING_A_RECORD
    own = team.furnish(team.new_workspace()) if changes_records else lasting
    workspace = own.workspace
    fields, scope = EXERCISES[name](team, own), route.operation.permission
    revoked = team.key(workspace)
    keys.revoke_key(team.workspace(workspace), revoked)
    other_scope = team.key(workspace, {"qa:read", "qa:write"} - {scope})
    right_key, strangers_key = team.key(workspace, [scope]), team.key(stranger)
    rows, calls = team.rows(), len(team.model.requests)

    for prefix in PREFIXES:
        for key, status in ((None, 401), ("cal_guess", 401), (revoked, 401), (other_scope, 403)):
            assert send(team, route, fields, key, prefix).status == status
    assert team.rows() == rows

    reply = send(team, route, fields, strangers_key)
    assert reply.status == (404 if name in NAMING_A_RECORD else 200), reply.text
    sent = json.dumps(fields)
    for secret in (own.suite, own.run, own.target, own.webhook, workspace):
        assert secret in sent or secret not in reply.text
    assert f"'{workspace}'" not in reply.text
    after = team.rows()
    assert name in NAMING_NONE or after == rows
    assert all(team.workspace(stranger).id in row for row in rows - after)
    assert len(team.model.requests) == calls

    reply = send(team, route, fields, right_key, PREFIXES[1])
    assert reply.status == 200, reply.text
    assert str(team.folder) not in reply.text
    if scope == "qa:read":
        assert len(team.rows()) == len(after)
        assert len(team.model.requests) == calls


def test_every_exercise_is_of_an_operation():
    assert set(EXERCISES) == set(ROUTES)


@pytest.mark.parametrize("name", LOCAL_ONLY)
def test_an_operation_without_a_route_refuses_any_remote_caller(team, name):
    with pytest.raises(ForbiddenError):
        CATALOGUE[name](Caller(team.workspace(), is_remote=True))


def test_a_second_record_in_a_request_is_looked_for_in_the_same_workspace(team, stranger):
    theirs, own = team.furnish(team.new_workspace()), team.furnish(team.new_workspace())
    for route, body in [
        (f"GET runs/{own.run}/compare?against={theirs.run}", None),
        (f"GET releases/{own.slug}/diff?against={theirs.slug}", None),
        (f"POST runs/{own.run}/rescore", {"like": theirs.run}),
        (f"POST runs/{own.run}/rescore", {"suite": theirs.suite}),
        (f"POST suites/{own.suite}/multi-release-run", {"releases": [theirs.slug]}),
        (f"POST suites/{own.suite}/multi-release-run", {"baselines": [theirs.run]}),
        (f"POST suites/{own.suite}/external-runs/live", {"targetId": theirs.target}),
    ]:
        own.call(route, body, status=404)


def test_copying_from_another_workspace_needs_membership_of_both(team):
    source, target = team.new_workspace(), team.new_workspace()
    suite = team.session(source)("POST suites", {"name": "faq", "tests": TESTS})
    body = {"sourceWorkspace": source, "suite": suite["id"]}
    ada = team.session(target, user="ada")

    for call in (team.session(target), ada):
        hidden = call("POST suites/copy-from", body, status=404)
        absent = call("POST suites/copy-from", body | {"sourceWorkspace": "none"}, status=404)
        assert json.dumps(hidden).replace(source, "none") == json.dumps(absent)

    members.add_member(team.workspace(source), "ada")
    copy = ada("POST suites/copy-from", body)
    assert (copy["name"], copy["testCount"]) == ("faq", 2)
    assert copy["id"] != suite["id"]
    ada(f"GET suites/{suite['id']}", status=404)

    members.remove_member(team.workspace(source), "ada")
    ada("POST suites/copy-from", body | {"name": "again"}, status=404)
