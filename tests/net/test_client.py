import asyncio
import subprocess
import sys
import time
import traceback

import pytest

from calibrant.domain.model import CallLimits
from calibrant.errors import CallError, RunStoppedError
from calibrant.net import channel, retries
from calibrant.net.endpoint import Endpoint
from tests.support.calls import closed_port
from tests.support.model_server import Reply, error

OK = Reply(raw=b"fine")
KEY = "sk-very/secret+0123456789"


def endpoint(url, *, is_model=True, secrets=(), **limits):
    return Endpoint(
        url, name="model m", limits=CallLimits(**limits), is_model=is_model, secrets=secrets
    )


async def send(rig, **settings):
    return (await rig.http.send(endpoint(rig.server.url, **settings), b"{}")).body


async def send_many(rig, target, count):
    calls = (rig.http.send(target, b'{"n": %d}' % n) for n in range(count))
    return await asyncio.gather(*calls, return_exceptions=True)


@pytest.mark.parametrize(
    "fault", [*(error(status) for status in (408, 409, 500, 503, 529)), Reply(drop=True)]
)
async def test_a_passing_fault_is_tried_five_times(rig, fault):
    rig.serve(*[fault] * 4, OK, fault)
    assert await send(rig) == b"fine"
    with pytest.raises(CallError, match="after 5 tries"):
        await send(rig)
    assert len(rig.requests) == 10


async def test_backoff_grows(rig, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF", 0.03)
    rig.serve(*[error(500)] * 4, OK)
    await send(rig)
    assert rig.requests[4].time - rig.requests[3].time >= 0.11


@pytest.mark.parametrize(
    "reply",
    [
        error(400),
        error(422),
        error(500, headers={"x-should-retry": "false"}),
        error(429, "Request too large for m on tokens per min"),
        error(403, "Your input was flagged"),
    ],
)
async def test_a_rejected_request_fails_its_test_at_once(rig, reply):
    rig.serve(reply)
    with pytest.raises(CallError):
        await send(rig)
    assert len(rig.requests) == 1


async def test_waiting_out_a_429_is_not_a_try(rig):
    rig.serve(*[error(429, headers={"Retry-After": "0"})] * 3, *[error(429)] * 3, OK)
    assert await send(rig, tries=1) == b"fine"


async def test_a_429_pauses_every_worker_on_the_endpoint(rig):
    rig.serve(error(429, headers={"Retry-After": "0.4"}), OK)
    paused = asyncio.Event()
    pause = rig.http._limiter.pause
    rig.http._limiter.pause = lambda *args: (pause(*args), paused.set())
    first = asyncio.create_task(send(rig))
    await paused.wait()
    await asyncio.gather(first, send(rig), send(rig))
    assert len(rig.requests) == 4
    assert min(request.time for request in rig.requests[1:]) - rig.requests[0].time >= 0.4


async def test_a_server_that_only_says_429_stops_the_run_with_one_warning(rig, monkeypatch, caplog):
    monkeypatch.setattr(retries, "PATIENCE", 0.2)
    monkeypatch.setattr(retries, "_NOTABLE_WAIT", 0.05)
    rig.serve(error(429, headers={"retry-after-ms": "50"}))
    outcomes = await send_many(rig, endpoint(rig.server.url), 4)
    assert all(isinstance(outcome, RunStoppedError) for outcome in outcomes)
    assert [each.levelname for each in caplog.records if each.name == "calibrant"] == ["WARNING"]


GEMINI_DAILY = [{"error": {"details": [{"violations": [{"quotaId": "RequestsPerDayPerModel"}]}]}}]


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        (error(429, type="insufficient_quota"), "quota"),
        (error(429, code="project_spend_limit_exceeded"), "quota"),
        (error(429, details={"error_code": "enforced_spend_limit_reached"}), "quota"),
        (Reply(status=429, json=GEMINI_DAILY), "quota"),
        (error(400, "Your credit balance is too low"), "quota"),
        (error(402), "quota"),
        (error(429, headers={"Retry-After": "3600"}), "3600 s"),
        (error(401), "key"),
        (error(400, "API key not valid."), "key"),
        (error(403), "denied"),
        (error(404), "base_url"),
    ],
)
async def test_a_lasting_fault_stops_the_run_at_once(rig, reply, says):
    rig.serve(reply)
    with pytest.raises(RunStoppedError, match=says):
        await send(rig)
    assert len(rig.requests) == 1


async def test_a_404_from_an_application_that_works_concerns_one_test(rig):
    rig.serve(error(404), OK, error(404))
    target = endpoint(rig.server.url, is_model=False)
    with pytest.raises(RunStoppedError):
        await rig.http.send(target, b"{}")
    await rig.http.send(target, b"{}")
    with pytest.raises(CallError):
        await rig.http.send(target, b"{}")


async def test_a_timeout_is_not_retried(rig):
    rig.serve(Reply(hang=True))
    with pytest.raises(CallError, match=r"no reply in 0\.3 s"):
        await send(rig, timeout=0.3)
    assert len(rig.requests) == 1


async def test_a_server_that_was_never_there_stops_the_run(rig):
    with closed_port() as url, pytest.raises(RunStoppedError, match="Cannot reach"):
        await rig.http.send(endpoint(url), b"{}")


async def test_an_outage_stops_the_run(rig):
    rig.serve(error(500))
    outcomes = await send_many(rig, endpoint(rig.server.url, tries=1), retries.LONGEST_STREAK)
    assert sum(isinstance(outcome, RunStoppedError) for outcome in outcomes) == 1


async def test_tests_that_crash_a_sound_server_are_no_outage(rig):
    rig.serve(lambda request: error(500) if request.body["n"] % 4 else OK)
    outcomes = await send_many(rig, endpoint(rig.server.url, tries=2), 80)
    assert sum(isinstance(outcome, CallError) for outcome in outcomes) == 60


async def test_rpm_spaces_requests_and_is_not_latency(rig):
    rig.serve(OK)
    started = time.monotonic()
    replies = await send_many(rig, endpoint(rig.server.url, rpm=300), 4)
    assert rig.requests[-1].time - started >= 0.59
    assert replies[-1].latency_ms < 590


async def test_connections_are_not_limited(rig):
    everyone = asyncio.Event()

    async def script(request):
        if request.number == 129:
            everyone.set()
        await everyone.wait()
        return OK

    server = rig.serve(script)
    await send_many(rig, endpoint(server.url, timeout=10), 130)
    assert server.peak_concurrency == 130


async def test_a_redirect_is_not_followed(rig):
    elsewhere = rig.serve(OK)
    rig.serve(Reply(status=307, headers={"Location": f"{elsewhere.url}/new?key=other"}))
    with pytest.raises(RunStoppedError, match="/new") as raised:
        await send(rig)
    assert not elsewhere.requests
    assert "other" not in str(raised.value)


async def test_a_huge_reply_is_refused(rig, monkeypatch):
    monkeypatch.setattr(channel, "MAX_REPLY_BYTES", 1000)
    rig.serve(Reply(raw=b"x" * 1000), Reply(raw=b"x" * 1001))
    assert len(await send(rig)) == 1000
    with pytest.raises(CallError, match="larger than"):
        await send(rig)


@pytest.mark.parametrize(
    "reply",
    [
        error(401, f"Incorrect key: {KEY}"),
        error(400, "x" * 290 + KEY),
        Reply(status=500, raw=KEY.replace("/", "\\/").encode()),
        Reply(status=404, raw=b"No /?key=sk-very%2Fsecret%2B0123456789"),
        Reply(drop=True),
    ],
)
async def test_keys_reach_no_error(rig, reply):
    url = rig.serve(reply).url.replace("//", "//me:pass-word@") + f"/ask?key={KEY}"
    with pytest.raises((CallError, RunStoppedError)) as raised:
        await rig.http.send(endpoint(url, secrets=[KEY]), b"{}")
    assert rig.requests[0].headers["Authorization"].startswith("Basic ")
    shown = "".join(traceback.format_exception(raised.value))
    assert "sk-very" not in shown
    assert "pass-word" not in shown


async def test_an_echoed_key_is_masked_but_a_stand_in_key_changes_no_answer(rig):
    rig.serve(Reply(raw=f"a test of {KEY}".encode()))
    assert await send(rig, secrets=[KEY, "test"]) == b"a test of [redacted]"


@pytest.mark.parametrize(
    ("no_proxy", "is_proxied"),
    [
        ("", True),
        ("example.test", True),
        ("127.0.0.1", False),
        ("127.0.0.0/8", False),
        ("*", False),
    ],
)
async def test_proxy_variables_are_honoured(rig, monkeypatch, no_proxy, is_proxied):
    proxy = rig.serve(Reply(raw=b"proxied"))
    server = rig.serve(Reply(raw=b"direct"))
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//me:pass-word@"))
    monkeypatch.setenv("no_proxy", no_proxy)
    assert await send(rig) == (b"proxied" if is_proxied else b"direct")
    if is_proxied:
        assert proxy.requests[0].url.startswith(server.url)
        assert "Proxy-Authorization" in proxy.requests[0].headers


async def test_a_dead_proxy_is_named_without_its_password(rig, monkeypatch):
    rig.serve(OK)
    with closed_port() as url, pytest.raises(RunStoppedError, match=f"proxy {url}") as raised:
        monkeypatch.setenv("http_proxy", url.replace("//", "//me:pass-word@"))
        await send(rig)
    assert "pass-word" not in str(raised.value)


def test_heavy_libraries_wait_for_first_use():
    program = (
        "import sys, calibrant.systems.build, calibrant.scorers.judged.catalogue;"
        "assert not {'aiohttp', 'genai_prices'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
