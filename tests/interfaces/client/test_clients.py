import asyncio
import inspect
import json
import socket
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from calibrant import AsyncClient, Case, Client, errors
from calibrant.domain.suite import ScorerSpec
from calibrant.interfaces.client import clients
from calibrant.operations.catalogue import CATALOGUE
from tests.support.project import numbered_tests, wait_until
from tests.support.team import DOCUMENT, TESTS

KEY = "cal_not-a-real-key-0123456789"


@pytest.fixture
def client(team):
    with Client(team.url, team.key(team.new_workspace())) as client:
        yield client


@contextmanager
def stand_in(*replies):
    """Gives each `(status, body)` in turn, and then the last for good."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            server.ports.append(self.client_address[1])
            status, body = replies[min(len(server.ports), len(replies)) - 1]
            if status is None:
                self.close_connection = True
                self.wfile.write(body)
                return
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.ports = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with Client(f"http://127.0.0.1:{server.server_port}", KEY) as client:
            yield client, server.ports
        server.shutdown()


def small_run(client, **choices):
    suite = client.create_suite(name="s", tests=TESTS, scorers=["exact-match"])
    return client.multi_release_run(suite.id, systems=["small"], **choices).runs[0]


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_there_is_a_method_for_each_operation_with_a_route_and_no_other(kind):
    methods = {name for name in dir(kind) if not name.startswith("_")}
    routed = {name for name, operation in CATALOGUE.items() if operation.route}
    assert methods == routed | {"close", "pages", "wait_for_run"}
    assert methods >= {
        *("create_suite", "list_suites", "estimate_run", "export_suite", "import_suite"),
        *("get_external_use", "set_external_use", "create_external_target"),
        *("list_external_targets", "delete_external_target", "start_external_run"),
        *("start_live_external_run", "list_external_runs", "get_external_run"),
        "compare_external_run",
    }
    assert str(inspect.signature(kind.export_suite)) == "(self, suite, *, format='yaml')"


def test_a_suite_goes_from_creation_to_comparison_as_typed_records(client):
    suite = client.create_suite(
        name="a/b %?#é",
        score_generators=[{"source": {"type": "regex", "pattern": "^P"}, "weight": 2}],
        systems={"bot": {"type": "chat", "model": "small"}},
        tests=[Case(id="own", question="Where?", references=["Paris"]), *TESTS],
    )
    assert client.get_suite(suite.name) == suite
    assert suite.spec.scorers[0].options == {"pattern": "^P"}
    assert client.estimate_run(suite.id, max_tests=2).target_calls == 2

    first = client.multi_release_run(suite.id)
    assert [result.answer for result in first.results] == ["Paris"] * 3
    # A scorer's bare name still means the suite's own, with its pattern.
    [second] = client.multi_release_run(suite.id, scorers=[ScorerSpec(type="regex")]).runs
    assert client.compare_runs(second.id, against=first.runs[0].id).difference == 0

    content = client.export_suite(suite.id, format="yaml")
    client.delete_suite(suite=suite.id)
    assert client.import_suite(format="yaml", content=content).test_count == 3


def test_every_list_and_record_of_a_furnished_workspace_can_be_read(team):
    own = team.furnish(team.new_workspace())
    known = vars(own) | {"release": own.slug, "document": DOCUMENT["name"], "runs": [own.run]}
    with Client(team.url, team.key(own.workspace)) as client:
        answers = [{"testId": test["id"], "text": "Paris"} for test in TESTS]
        started = client.start_external_run(own.suite, target="rival", answers=answers)
        client.create_arena_preset(name="live", variants=[f"{own.slug}@1", f"{own.slug}@2"])
        for name, operation in CATALOGUE.items():
            needed = [n for n, field in operation.input.model_fields.items() if field.is_required()]
            if (operation.route or "").startswith("GET") and set(needed) <= set(known):
                fields = known | ({"run": started.run_id} if "external" in name else {})
                output = getattr(client, name)(**{each: fields[each] for each in needed})
                assert isinstance(output, str | operation.output), name


def test_pages_are_walked_to_the_end(client):
    client.create_suite(name="s", tests=numbered_tests(5))
    pages = client.pages(client.list_tests, "s", limit=2)
    assert [len(page.tests) for page in pages] == [2, 2, 1]


async def test_the_async_client_takes_its_settings_from_the_environment(team, monkeypatch):
    monkeypatch.setenv("CALIBRANT_SERVER", f"{team.url}/api/v1/qa/")
    monkeypatch.setenv("CALIBRANT_API_KEY", team.key(team.new_workspace()) + "\n")
    async with AsyncClient() as client:
        await asyncio.gather(*(client.create_suite(name=name) for name in "abc"))
        pages = [page async for page in client.pages(client.list_suites, limit=2)]
    assert sorted(suite.name for page in pages for suite in page.suites) == ["a", "b", "c"]


async def test_the_blocking_client_works_inside_a_running_loop_and_from_threads(client):
    assert client.list_suites().suites == []
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(lambda name: client.create_suite(name=name).id, "abcd"))) == 4


def test_errors_come_back_as_their_own_classes(team, client):
    client.create_suite(name="s")
    reader = Client(team.url, team.key(scopes=["qa:read"]))
    for kind, field, call in [
        (errors.NotFoundError, "suite", lambda: client.get_suite("..")),
        (errors.InputError, "suite", lambda: client.get_suite("")),
        (errors.ConflictError, "name", lambda: client.create_suite(name="s")),
        (errors.InputError, "threshold", lambda: client.edit_suite("s", threshold=2)),
        (errors.InputError, "judge", lambda: client.edit_suite("s", judge=object())),
        (errors.ForbiddenError, None, lambda: reader.create_suite(name="s")),
        (errors.UnauthenticatedError, None, Client(team.url, KEY).list_suites),
        (errors.InputError, "body", lambda: client.create_suite(name="n" * 17_000_000)),
    ]:
        with pytest.raises(errors.CalibrantError) as caught:
            call()
        assert (type(caught.value), caught.value.field) == (kind, field)
    assert (caught.value.code, caught.value.status) == ("too_large", 413)
    with pytest.raises(TypeError, match=r"get_suite\(\).*colour"):
        client.get_suite("s", colour="red")


def test_a_server_that_is_down_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with Client(url, KEY) as client, pytest.raises(errors.UnreachableError) as caught:
            client.wait_for_run("last")
    assert f"{url} cannot be reached: connection refused" in caught.value.message
    assert repr(client) == f"Client({url!r})"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((None, b"not HTTP at all\r\n\r\n"), "broke off"),
        ((200, b"<html>"), "not as a Calibrant server"),
        ((404, {"detail": "no"}), "not as a Calibrant server"),
        ((302, b""), "redirects"),
        ((502, b"<html>"), "proxy"),
        ((200, {"suites": 7}), "cannot be read, at suites"),
        ((429, {"error": {"code": "new", "message": "Slow down.", "field": None}}), "Slow down."),
    ],
)
def test_a_strange_reply_is_explained_without_the_key(reply, words):
    with stand_in(reply) as (client, ports), pytest.raises(errors.CalibrantError) as caught:
        client.list_suites()
    assert words in caught.value.message
    assert len(ports) == 1
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert KEY not in repr(caught.value.__context__)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (None, KEY),
        (KEY, KEY),
        (f"http://u:{KEY}@127.0.0.1", KEY),
        ("http://127.0.0.1", None),
        ("http://127.0.0.1", f"{KEY}\nX: 1"),
    ],
)
def test_bad_settings_are_refused_and_not_repeated(url, key):
    with pytest.raises(errors.InputError, match="CALIBRANT_") as caught:
        Client(url, key)
    assert KEY not in caught.value.message


def test_a_newer_servers_fields_are_dropped_and_a_connection_is_reused(client):
    suite = client.create_suite(
        name="s",
        scorers=[{"type": "regex", "pattern": "x"}],
        systems={"bot": {"type": "chat", "model": "small"}},
    )
    newer = suite.model_dump(mode="json")
    for record in (newer, newer["spec"], newer["systems"]["bot"], newer["scoreGenerators"][0]):
        record["addedLater"] = {"a": 1}
    with stand_in((200, {"suites": [newer], "total": 1})) as (older, ports):
        assert [older.list_suites().suites for _ in range(3)] == [[suite]] * 3
    assert len(set(ports)) == 1


def test_waiting_rides_out_an_outage_but_not_for_ever(client, monkeypatch):
    ended = small_run(client).model_dump(mode="json")
    running = (200, ended | {"status": "running"})
    seen = []
    with stand_in(running, (502, b""), (200, ended)) as (waiter, _):
        assert waiter.wait_for_run("last", on_progress=seen.append).score == 1
    assert [run.status for run in seen] == ["running", "completed"]

    monkeypatch.setattr(clients, "OUTAGE_SECONDS", 0.1)
    with stand_in(running, (502, b"")) as (waiter, _), pytest.raises(errors.UnreachableError):
        waiter.wait_for_run("last")


def test_waiting_for_a_queued_run_times_out_and_ends_when_it_is_cancelled(client):
    run = small_run(client, background=True)
    with pytest.raises(TimeoutError, match=run.id):
        client.wait_for_run(run.id, timeout=0.1)
    client.cancel_run(run.id)
    assert client.wait_for_run(run.id).status == "cancelled"


def test_a_dropped_client_leaves_no_thread(team):
    client = Client(team.url, team.key())
    client.list_suites()
    thread = client._thread
    del client
    wait_until(lambda: not thread.is_alive(), seconds=5)
