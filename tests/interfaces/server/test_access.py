"""Walks the catalogue. A new operation fails here until `EXERCISES` says how to call it."""

import json
from urllib.parse import quote, urlencode

import pytest

from calibrant.errors import ForbiddenError
from calibrant.features.workspaces import keys, members
from calibrant.features.workspaces.caller import Caller
from calibrant.interfaces.server.routes import PREFIXES, routes_of
from calibrant.operations import external
from calibrant.operations.catalogue import CATALOGUE
from tests.support.team import DOCUMENT, TESTS

ROUTES = {route.operation.name: route for route in routes_of(CATALOGUE.values())}
LOCAL_ONLY = sorted(set(CATALOGUE) - set(ROUTES))
ANSWERS = [{"testId": test["id"], "text": "Paris"} for test in TESTS]


def external_run(team, own):
    fields = {"suite": own.suite, "target": "rival", "answers": ANSWERS}
    return external.start_external_run(team.operator(own.workspace), **fields).run_id


def report(team, own):
    content = json.dumps(own.call("POST reports", {"runs": [own.run], "format": "json"}))
    return content.replace(own.run, "run_imported").replace(own.workspace, "elsewhere")


# The fields of a request that succeeds in a furnished workspace, `own`.
NAMING_A_RECORD = {
    "get_suite": lambda team, own: {"suite": own.suite},
    "list_tests": lambda team, own: {"suite": own.suite},
    "edit_suite": lambda team, own: {"suite": own.suite, "threshold": 0.1},
    "delete_suite": lambda team, own: {"suite": own.suite},
    "copy_suite": lambda team, own: {"suite": own.suite, "name": "copy"},
    "add_tests": lambda team, own: {"suite": own.suite, "tests": [{"question": "New"}]},
    "export_suite": lambda team, own: {"suite": own.suite},
    "list_documents": lambda team, own: {"collection": own.collection},
    "get_document": lambda team, own: {"collection": own.collection, "document": DOCUMENT["name"]},
    "delete_document": lambda team, own: {
        "collection": own.collection,
        "document": DOCUMENT["name"],
    },
    "delete_collection": lambda team, own: {"collection": own.collection},
    "generate_collection_tests": lambda team, own: {
        "collection": own.collection,
        "extractive": True,
    },
    "create_release": lambda team, own: {
        "slug": "search",
        "system": {"type": "rag", "documents": f"collection:{own.collection}"},
    },
    "create_releases": lambda team, own: {"suite": own.suite},
    "get_release": lambda team, own: {"release": f"{own.slug}@1"},
    "diff_releases": lambda team, own: {"release": own.slug},
    "activate_release": lambda team, own: {"release": f"{own.slug}@1"},
    "roll_back_release": lambda team, own: {"release": own.slug},
    "ask_release": lambda team, own: {"release": own.slug, "question": "Where?"},
    "multi_release_run": lambda team, own: {"suite": own.suite},
    "estimate_run": lambda team, own: {"suite": own.suite},
    "retry_runs": lambda team, own: {"runs": [own.run]},
    "rescore_run": lambda team, own: {"run": own.run, "scorers": ["answer-match"]},
    "gate_runs": lambda team, own: {"runs": [own.run], "failUnder": 0.5},
    "get_run": lambda team, own: {"run": own.run},
    "list_results": lambda team, own: {"run": own.run},
    "cancel_run": lambda team, own: {"run": own.run},
    "cancel_suite_runs": lambda team, own: {"suite": own.suite},
    "cancel_runs": lambda team, own: {"runs": [own.run]},
    "delete_run": lambda team, own: {"run": own.run},
    "compare_runs": lambda team, own: {"run": own.run, "against": own.run},
    "summarize_runs": lambda team, own: {"runs": [own.run]},
    "get_route_performance": lambda team, own: {"suite": own.suite},
    "write_report": lambda team, own: {"runs": [own.run], "format": "markdown"},
    "get_external_use": lambda team, own: {"suite": own.suite},
    "set_external_use": lambda team, own: {"suite": own.suite, "allowed": False},
    "delete_external_target": lambda team, own: {"target_id": own.target},
    "start_external_run": lambda team, own: {"suite": own.suite, "target": "x", "answers": ANSWERS},
    "start_live_external_run": lambda team, own: {"suite": own.suite, "targetId": own.target},
    "list_external_runs": lambda team, own: {"suite": own.suite},
    "get_external_run": lambda team, own: {"run": external_run(team, own)},
    "compare_external_run": lambda team, own: {
        "run": external_run(team, own),
        "against": f"external:{external_run(team, own)}",
    },
    "delete_webhook": lambda team, own: {"webhook": own.webhook},
    "ping_webhook": lambda team, own: {"webhook": own.webhook},
    "list_deliveries": lambda team, own: {"webhook": own.webhook},
}
NAMING_NONE = {
    **dict.fromkeys(
        [
            *("list_scorers", "clear_cache", "list_suites", "list_collections", "list_releases"),
            *("list_runs", "list_external_targets", "list_webhooks"),
        ],
        lambda team, own: {},
    ),
    "create_suite": lambda team, own: {"name": "new"},
    "import_suite": lambda team, own: {"format": "yaml", "content": "name: imported"},
    "upload_documents": lambda team, own: {"collection": "new", "documents": [DOCUMENT]},
    "import_report": lambda team, own: {"content": report(team, own)},
    "grade_answers": lambda team, own: {
        "rows": [test | {"answer": "Paris"} for test in TESTS],
        "scorers": ["exact-match"],
    },
    "create_external_target": lambda team, own: team.target("new", own.call),
    "create_webhook": lambda team, own: {"url": f"{team.public.url}/new"},
}
EXERCISES = NAMING_A_RECORD | NAMING_NONE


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
    assert name in EXERCISES, f"Add {name} to this file, so that its access is checked."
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
