import asyncio
import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from calibrant.interfaces.server import api
from calibrant.interfaces.server.requests import MAX_BODY_BYTES
from calibrant.interfaces.server.routes import routes_of
from calibrant.operations.catalogue import CATALOGUE
from calibrant.operations.paging import Page, PageRequest
from tests.support.model_server import Reply
from tests.support.project import wait_until
from tests.support.team import TESTS, scripted

ROUTES = routes_of(CATALOGUE.values())


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (b"{}", "name"),
        (b'{"name": 3}', "name"),
        (b'{"name": ""}', "name"),
        (b'{"name": "a", "colour": 1}', "colour"),
        (b'{"name": "a", "threshold": 2}', "threshold"),
        (b'{"name": "a", "threshold": NaN}', "threshold"),
        (b'{"name": "a", "tests": [{"question": "q", "x": 1e999}]}', "tests[0].x"),
        (b'{"name": "a", "threshold": ' + b"9" * 5000 + b"}", "threshold"),
        (b'{"name": "a\\u0000"}', "name"),
        (b'{"name": "a", "description": "\\ud800"}', "description"),
        (b'{"name": "a", "\\ud800": 1}', "?"),
        (b'{"name": "a", "tests": [{"id": "x"}]}', "question"),
        (b'{"name": "a", "scoreGenerators": [{"weight": 1}]}', "scoreGenerators[0].source"),
        (b'{"name": "a", "scorers": ["nonesuch"]}', "scorers"),
        (b'{"name": "a", "systems": {"s": {"type": "chat"}}}', "systems.s.model"),
        (b'{"name": "a", "tests": ' + b"[" * 200 + b"]" * 200 + b"}", "tests[0][0]"),
        (b"[" * 100_000, "body"),
        (b'{"name": ', "body"),
        (b"\xff\xfe\xfd", "body"),
        (b"[]", "body"),
    ],
    ids=lambda value: None if isinstance(value, str) else ascii(value[:40]),
)
def test_a_bad_body_is_a_400_that_names_the_field(team, call, body, field):
    rows = team.rows()
    error = call("POST suites", body, status=400)["error"]
    assert (error["code"], error["field"]) == ("invalid_input", field)
    assert error["message"]
    assert team.rows() == rows


@pytest.mark.parametrize(
    ("route", "status", "field"),
    [
        ("GET suites?limit=0", 400, "limit"),
        ("GET suites?start=99999999999999999999999", 400, "start"),
        ("GET suites?limit=1&limit=2", 400, "limit"),
        ("GET suites?colour=red", 400, "colour"),
        ("GET suites/a%00b", 400, "suite"),
        ("GET suites/a?suite=b", 400, "suite"),
        ("POST suites?name=a", 400, "name"),
        ("GET suites/%FF", 404, "suite"),
        ("GET nowhere", 404, None),
        ("GET /docs", 404, None),
        ("PUT suites", 405, None),
        ("POST /healthz", 405, None),
    ],
)
def test_every_error_has_the_same_shape(call, route, status, field):
    error = call(route, status=status)["error"]
    assert set(error) == {"code", "message", "field"}
    assert error["field"] == field


def start_posting(team, headers):
    connection = http.client.HTTPConnection("127.0.0.1", team.port, timeout=20)
    connection.putrequest("POST", "/scored-qa/suites")
    for name, value in headers.items():
        connection.putheader(name, value)
    connection.endheaders()
    return connection


def status_of(connection):
    with connection.getresponse() as response:
        assert json.load(response)["error"]["code"]
    connection.close()
    return response.status


def test_a_missing_key_or_a_declared_size_is_refused_before_the_body_is_sent(team, workspace):
    key = {"Authorization": f"Bearer {team.key(workspace)}"}
    assert status_of(start_posting(team, {"Content-Length": "10"})) == 401
    assert status_of(start_posting(team, key | {"Content-Length": MAX_BODY_BYTES + 1})) == 413


def test_a_chunked_body_is_refused_as_soon_as_it_is_too_large(team, workspace):
    key = {"Authorization": f"Bearer {team.key(workspace)}"}
    connection = start_posting(team, key | {"Transfer-Encoding": "chunked"})
    for _ in range(MAX_BODY_BYTES // 1_000_000 + 1):
        connection.send(b"%x\r\n%s\r\n" % (1_000_000, b" " * 1_000_000))
    assert status_of(connection) == 413  # The body has not ended.


def test_a_client_that_sends_all_of_a_large_body_first_still_hears_why(call):
    call("POST suites", b" " * (2 * MAX_BODY_BYTES), status=413)


@pytest.mark.parametrize(
    "name", ["a/b", "team@home", "x:y", "50% a+b?#", "import", "商店", "a%2Fb"]
)
def test_any_name_works_in_a_path(call, name):
    call("POST suites", {"name": name})
    call("POST releases", {"slug": name, "system": {"type": "chat", "model": "small"}})
    assert call(f"GET suites/{quote(name, safe='@:')}")["name"] == name
    assert call(f"GET releases/{quote(name, safe='@:')}@1")["slug"] == name


def test_a_literal_segment_is_tried_before_a_field():
    for number, route in enumerate(ROUTES):
        earlier = (each for each in ROUTES[:number] if each.method == route.method)
        assert all(each.match(route.segments) is None for each in earlier), route.path


@pytest.mark.parametrize("route", [r for r in ROUTES if r.operation.name.startswith("list_")])
def test_every_list_is_paged_in_the_same_way(route):
    assert issubclass(route.operation.input, PageRequest), route.path
    assert issubclass(route.operation.output, Page), route.path


def test_pages_join_up(call):
    tests = [{"id": f"t{n}", "question": f"q{n}"} for n in range(5)]
    for name in "edcba":
        call("POST suites", {"name": name, "tests": tests, "systems": {}, "scorers": ["numeric"]})
        call("POST grade", {"name": name, "rows": [TESTS[0] | {"answer": "Paris"}]})
    for path, key, field, expected in [
        ("suites", "suites", "name", list("abcde")),
        ("suites/a/tests", "tests", "id", [test["id"] for test in tests]),
        ("runs", "runs", "suite", list("abcde")),
    ]:
        pages = [call(f"GET {path}?limit=2&start={start}") for start in (0, 2, 4)]
        assert [page["nextStart"] for page in pages] == [2, 4, None]
        assert [item[field] for page in pages for item in page[key]] == expected


def test_slow_work_on_every_thread_holds_up_no_other_request(team, call):
    call("POST releases", {"slug": "slow", "system": {"type": "chat", "model": "small"}})
    released, count = threading.Event(), api.THREADS["spend"] + 2

    async def held(request):

        while not released.is_set():
            await asyncio.sleep(0.02)
        return Reply("Late")

    team.model.script = held
    with ThreadPoolExecutor(count) as threads:
        try:
            asked = [threads.submit(call, "POST ask", {"question": "Q"}) for _ in range(count)]
            wait_until(lambda: team.model.in_flight == api.THREADS["spend"])
            assert team.request("GET", "/healthz").json == {"status": "ok"}
            assert call("POST suites", {"name": "meanwhile"})["id"]
            assert len(call("GET suites")["suites"]) == 1
        finally:
            released.set()
    team.model.script = scripted
    assert {each.result()["answer"] for each in asked} == {"Late"}


def test_an_unexpected_failure_tells_the_caller_nothing_of_the_server(call, monkeypatch, caplog):
    monkeypatch.setattr("calibrant.store.suites.Suites.all", lambda self: open("/srv/secret/x"))  # noqa: PTH123, SIM115
    assert "secret" not in json.dumps(call("GET suites", status=500))
    assert "/srv/secret/x" in caplog.text


def test_openapi_describes_each_operation_once_and_needs_no_key(team):
    text = team.request("GET", "/openapi.json").text
    document = json.loads(text)
    entries = [entry for path in document["paths"].values() for entry in path.values()]
    described = {entry["operationId"]: entry for entry in entries}
    assert len(described) == len(entries)
    for route in ROUTES:
        entry = described[route.operation.name]
        assert entry["security"] == [{"apiKey": [route.operation.permission]}]
        assert {"200", "400", "401", "403", "404"} <= set(entry["responses"])
        assert "422" not in entry["responses"]
        assert ("requestBody" in entry) is route.has_body
    start = described["list_suites"]["parameters"][0]
    assert "nextStart" in start["schema"]["description"]
    for reference in {part.partition('"')[0] for part in text.split('"#/components/')[1:]}:
        section, name = reference.split("/")
        assert name in document["components"][section]
