"""External runs over REST, where a worker does what the request only queued."""

import pytest

from calibrant.jobs.worker import Worker
from calibrant.store.external import External
from tests.support.external import KEY, answers, registration
from tests.support.guarded import public_server
from tests.support.project import number_in, numbered_tests, wait_until
from tests.support.server import Server

JUDGE = """
judge = "judge"
[models.judge]
model = "judge"
base_url = "{url}"
price = {{input = 1, output = 2}}
"""


@pytest.fixture
def rival(monkeypatch):
    with public_server(lambda request: f"answer {number_in(request)}", monkeypatch) as server:
        server.registration = registration(url=f"{server.base_url}/chat/completions", rpmCap=600)
        yield server


def start(project, tests):
    project.write("calibrant.toml", JUDGE.format(url=project.serve().base_url))
    server = project.enter_context(Server(project.folder))
    call = server.session(user="ada")
    suite = {"name": "support", "scorers": ["llm-correctness"], "tests": numbered_tests(tests)}
    return server, call, f"suites/{call('POST suites', suite)['id']}"


def ended(call, started):
    route = f"GET external-runs/{started['runId']}"
    wait_until(lambda: call(route)["status"] not in ("queued", "running"))
    return call(route)


def test_from_consent_to_comparison(any_database, project, rival, monkeypatch, caplog):
    caplog.set_level("INFO")
    server, call, suite = start(project, 12)
    target = call("POST external-targets", rival.registration)
    call("POST external-targets", rival.registration, status=409)
    use = call(f"PUT {suite}/external-use", {"allowed": True, "note": "By email"})
    assert (use["allowed"], use["setBy"], use["note"]) == (True, "ada", "By email")

    live = call(f"POST {suite}/external-runs/live", {"targetId": target["id"]})
    imported = call(f"POST {suite}/external-runs", {"target": "v1", "answers": answers(3)})
    assert (live["targetCalls"], live["judgeCalls"], imported["judgeCalls"]) == (12, 12, 3)
    compare = f"GET external-runs/{live['runId']}/compare?against=external:{imported['runId']}"
    assert "queued" in call(compare, status=400)["error"]["message"]
    assert "No worker is running" in live["notices"][-1]
    assert rival.requests == project.server.requests == []

    with Worker(server.database, project.folder):
        runs = [ended(call, started) for started in (imported, live)]
        assert [(run["status"], run["scoredCount"]) for run in runs] == [
            ("completed", 3),
            ("completed", 12),
        ]
        assert sorted(map(number_in, rival.requests)) == list(range(12))
        assert call(f"GET {suite}/external-runs")["runs"] == runs
        assert call(f"{compare}&replicateSd=0.1")["disclosure"]["replicateSd"] == 0.1

    # Consent that is withdrawn while a run is queued.
    waiting = call(f"POST {suite}/external-runs/live", {"targetId": target["id"]})
    use = call(f"PUT {suite}/external-use", {"allowed": False})
    assert [each["allowed"] for each in use["history"]] == [False, True]
    monkeypatch.setattr(External, "sealed_key", lambda *_: pytest.fail("the key was read"))
    with Worker(server.database, project.folder):
        stopped = ended(call, waiting)
    assert (stopped["status"], len(rival.requests)) == ("stopped", 12)
    assert "ada withdrew" in stopped["stopReason"]
    assert KEY not in caplog.text

    call(f"DELETE runs/{live['runId']}")
    call(f"DELETE {suite}")
    call(f"DELETE external-targets/{target['id']}")
    assert call(f"GET external-runs/{waiting['runId']}")["target"]["name"] == "rival"


def test_each_refusal_has_its_status_and_field(project, rival, monkeypatch):
    server, call, suite = start(project, 301)
    live, given = f"POST {suite}/external-runs/live", {"target": "v1", "answers": answers(1)}

    def refusal(route, body, status):
        error = call(route, body, status=status)["error"]
        assert KEY not in error["message"]
        return error

    refusal(live, {"targetId": "none"}, 403)
    call(f"PUT {suite}/external-use", {"allowed": True})
    refusal(live, {"targetId": "none"}, 404)

    monkeypatch.setenv("CALIBRANT_MASTER_KEY", "too-short")
    refusal("POST external-targets", rival.registration, 503)
    assert call("GET external-targets")["targets"] == []
    monkeypatch.setenv("CALIBRANT_MASTER_KEY", "0" * 64)
    target = {"targetId": call("POST external-targets", rival.registration)["id"]}

    assert "301" in refusal(live, target, 402)["message"]
    for route, body, field in [
        (f"PUT {suite}/external-use", {"allowed": True, "note": "x" * 1001}, "note"),
        (f"PUT {suite}/external-use", {}, "allowed"),
        (live, target | {"testIds": ["t1", "t1"]}, "testIds[1]"),
        (live, target | {"testIds": []}, "testIds"),
        (f"POST {suite}/external-runs", given | {"judgeModel": "openai:gpt-5"}, "judgeModel"),
        ("POST external-targets", registration(url="https://10.0.0.1/"), "url"),
        ("POST external-targets", rival.registration | {"rpmCap": KEY}, "rpmCap"),
        ("GET external-runs/x/compare?against=external:y&replicateSd=0.6", None, "replicateSd"),
        ("GET external-runs/x/compare", None, "against"),
    ]:
        assert refusal(route, body, 400)["field"] == field

    monkeypatch.setenv("CALIBRANT_MASTER_KEY", "1" * 64)
    assert "register it again" in refusal(live, target | {"testIds": ["t1"]}, 500)["message"]
    monkeypatch.setenv("CALIBRANT_MASTER_KEY", "too-short")
    refusal(live, target | {"testIds": ["t1"]}, 503)
    assert (server.workspace().runs.latest(1), rival.lookups) == ([], [])
