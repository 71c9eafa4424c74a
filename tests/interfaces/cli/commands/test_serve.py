import json
import signal
import socket
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from calibrant.errors import UnauthenticatedError
from calibrant.features.workspaces.keys import authenticate
from calibrant.features.workspaces.opening import open_database
from calibrant.interfaces.client.clients import Client
from tests.support.model_server import Reply
from tests.support.project import finish, wait_until


def grant(key):
    with open_database() as database:
        found = authenticate(database, key)
    return found.workspace.name, found.key.user, found.key.scopes


def test_a_key_is_shown_once_kept_as_a_hash_and_revoked_at_once(project):
    made = project.json("keys", "create")
    reader = project.cli("keys", "create", "--workspace", "b", "--scope", "qa:read").out.strip()
    assert grant(made["key"]) == ("default", "workspace:default", ["qa:read", "qa:write"])
    assert grant(reader) == ("b", "workspace:b", ["qa:read"])
    assert [key["id"] for key in project.json("keys", "list")["keys"]] == [made["id"]]
    stored = b"".join(path.read_bytes() for path in (project.folder / ".calibrant").iterdir())
    assert made["key"].encode() not in stored + project.cli("keys", "list").out.encode()

    project.cli("keys", "revoke", reader, code=2)
    project.cli("keys", "revoke", reader, "--workspace", "b")
    assert project.json("keys", "revoke", made["id"])["revokedAt"]
    for key in (made["key"], reader):
        with pytest.raises(UnauthenticatedError):
            grant(key)
    assert "qa:read" in project.cli("keys", "create", "--scope", "admin", code=2).err


def test_removing_a_member_revokes_their_keys_to_that_workspace_alone(project, any_database):
    a, b = (project.json("keys", "create", "--user", "ada", "--workspace", w)["key"] for w in "ab")
    project.cli("members", "add", "bo", "--workspace", "a")
    project.cli("members", "remove", "ada", "--workspace", "a")
    [member] = project.json("members", "list", "--workspace", "a")["members"]
    assert member["user"] == "bo"
    assert grant(b)[:2] == ("b", "ada")
    with pytest.raises(UnauthenticatedError):
        grant(a)


def test_serve_names_a_port_in_use(project):
    with closing(socket.create_server(("127.0.0.1", 0))) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in project.cli("serve", "--port", port, code=2).err


def test_serve_starts_with_no_set_up_on_loopback_and_stops_cleanly(project):
    process = project.spawn("serve", "--port", 0, "--json")
    url = json.loads("".join(process.stdout.readline() for _ in range(4)))["url"]
    assert url.startswith("http://127.0.0.1:")
    headers = {"Authorization": f"Bearer {project.json('keys', 'create')['key']}"}
    request = urllib.request.Request(f"{url}/scored-qa/suites", headers=headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        assert json.load(reply)["suites"] == []
    process.send_signal(signal.SIGTERM)
    ended = finish(process)
    assert (ended.code, "Traceback" in ended.err) == (0, False)


def test_the_echo_of_a_ctrl_c_does_not_cut_off_the_requests_in_hand(project):
    project.serve(lambda _: Reply("Here.", delay=1))
    project.cli("releases", "create", project.judged_suite(1))
    key = project.json("keys", "create")["key"]
    process = project.spawn("serve", "--port", 0, "--json")
    url = json.loads("".join(process.stdout.readline() for _ in range(4)))["url"]
    with Client(url, key) as client, ThreadPoolExecutor() as pool:
        asked = pool.submit(client.ask_release, question="Where?")
        wait_until(project.calls)
        process.send_signal(signal.SIGINT)
        time.sleep(0.05)  # Or the system would deliver the two as one.
        process.send_signal(signal.SIGINT)
        assert asked.result().answer == "Here."
    ended = finish(process)
    assert (ended.code, "Traceback" in ended.err) == (0, False)
