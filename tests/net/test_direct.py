"""Replies as servers frame them, byte by byte. test_client.py has the faults of a whole call."""

import asyncio
import gzip
import socket
from contextlib import asynccontextmanager

import pytest

from calibrant.domain.model import CallLimits
from calibrant.net import direct
from calibrant.net.direct import DirectChannel
from calibrant.net.endpoint import Endpoint
from calibrant.net.failures import NotSentError, OversizeError, SentError, TimedOutError
from tests.support.guarded import HOST, tls_contexts
from tests.support.model_server import ModelServer

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n"


def zipped(body):
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%b"
    return head % (len(packed := gzip.compress(body, mtime=0)), packed)


def endpoint(url, timeout=5, **fields):
    return Endpoint(url, name="model", limits=CallLimits(timeout=timeout), **fields)


@asynccontextmanager
async def served(reply, *, closes=False, step=1000, **fields):
    """Gives the channel, and the requests that each connection brought."""
    connections, handlers = [], []

    async def answer(reader, writer):
        handlers.append(asyncio.current_task())
        connections.append(requests := [])
        try:
            while not (closes and requests):
                requests.append(await reader.readuntil(b"{}"))
                for start in range(0, len(reply), step):
                    writer.write(reply[start : start + step])
                    await asyncio.sleep(0)
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        channel = DirectChannel.to(endpoint(f"http://127.0.0.1:{port}/v1/chät?a=b c", **fields))
        yield channel, connections
        await channel.close()
        await asyncio.wait_for(asyncio.gather(*handlers), 5)  # No connection is left open.


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize(
    ("reply", "closes", "connection_count"),
    [
        (OK, False, 1),
        (zipped(b"hi"), False, 1),
        (CHUNKED + b"0\r\n\r\n", False, 1),
        (b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK, False, 1),
        (b"HTTP/1.1 200 OK\nContent-Length: 2\n\nhi", False, 1),
        (b"HTTP/1.0 200 OK\r\n\r\nhi", True, 2),
        (OK.replace(b"OK", b"OK\r\nConnection: close"), True, 2),
    ],
)
async def test_each_framing_gives_the_same_body(reply, closes, connection_count, step):
    async with served(reply, closes=closes, step=step) as (channel, connections):
        for _ in range(2):
            response = await channel.exchange(b"{}", None)
            assert (response.status, response.body) == (200, b"hi")
    assert len(connections) == connection_count


@pytest.mark.parametrize("reply", [b"", OK[:-1], OK[:20], CHUNKED, b"SSH-2.0-OpenSSH\r\n"])
async def test_a_reply_cut_short_is_never_taken_for_a_whole_one(reply):
    async with served(reply, closes=True) as (channel, _):
        with pytest.raises(SentError, match="cut"):
            await channel.exchange(b"{}", None)


async def test_a_reply_may_not_unpack_past_the_limit():
    async with served(zipped(bytes(direct.MAX_REPLY_BYTES + 1))) as (channel, _):
        with pytest.raises(OversizeError):
            await channel.exchange(b"{}", None)


async def test_a_connection_that_is_closed_as_it_opens_fails_at_once(monkeypatch):
    made = direct._Connection.connection_made
    monkeypatch.setattr(
        direct._Connection, "connection_made", lambda *both: made(*both) or both[0].close()
    )
    async with served(OK) as (channel, _):
        with pytest.raises(NotSentError, match="closed it at once"):
            await channel.exchange(b"{}", None)


async def test_a_reply_that_nobody_asked_for_is_not_the_next_one():
    async with served(OK + OK.replace(b"hi", b"no")) as (channel, connections):
        assert [(await channel.exchange(b"{}", None)).body for _ in range(2)] == [b"hi", b"hi"]
    assert len(connections) == 2


async def test_a_connection_that_was_closed_or_long_idle_is_not_used_again(monkeypatch):
    async with served(OK, closes=True) as (channel, connections):
        await channel.exchange(b"{}", None)
        await asyncio.sleep(0.05)
        await channel.exchange(b"{}", None)
    assert len(connections) == 2
    monkeypatch.setattr(direct, "KEPT_SECONDS", 0)
    async with served(OK) as (channel, connections):
        await channel.exchange(b"{}", None)
        await channel.exchange(b"{}", None)
    assert len(connections) == 2


async def test_a_call_that_is_given_up_drops_its_connection():
    async with served(OK[:-1], timeout=0.1) as (channel, connections):
        with pytest.raises(TimedOutError):
            await channel.exchange(b"{}", None)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(channel.exchange(b"{}", None), 0.05)
    assert len(connections) == 2


async def test_the_request_is_encoded_and_a_users_header_replaces_ours():
    async with served(OK, headers={"user-agent": "mine"}) as (channel, connections):
        await channel.exchange(b"{}", None)
    start, host, *rest = connections[0][0].decode().split("\r\n")
    assert start == "POST /v1/ch%C3%A4t?a=b+c HTTP/1.1"
    assert host.startswith("Host: 127.0.0.1:")
    assert rest == [
        *("Accept: */*", "Accept-Encoding: identity", "user-agent: mine"),
        *("Content-Type: application/json", "Content-Length: 2", "", "{}"),
    ]


async def test_a_certificate_must_be_trusted_and_bear_the_name(monkeypatch):
    server_context, trusting = tls_contexts()
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: look_up("127.0.0.1", *rest))

    async def call(host):
        channel = DirectChannel.to(endpoint(f"https://{host}:{server.port}/v1/chat/completions"))
        try:
            return await channel.exchange(b'{"model": "m", "messages": []}', None)
        finally:
            await channel.close()

    monkeypatch.setattr(direct, "proxy_for", lambda url: None)
    with ModelServer(lambda request: "Paris", server_context) as server:
        with pytest.raises(NotSentError, match="SSL_CERT_FILE"):
            await call(HOST)
        monkeypatch.setattr(direct, "_tls", lambda: trusting)
        with pytest.raises(NotSentError, match="mismatch"):
            await call("other.example.com")
        assert b"Paris" in (await call(HOST)).body


@pytest.mark.parametrize(
    "unusual",
    [
        endpoint("http://ada:secret@127.0.0.1/"),
        endpoint("http://127.0.0.1/", method="GET"),
        endpoint("http://127.0.0.1/", headers={"X-Key": "a\r\nX-Other: b"}),
        endpoint("http://127.0.0.1/", headers={"Accept-Encoding": "gzip"}),
        endpoint("http://127.0.0.1:port/"),
    ],
)
def test_what_is_unusual_is_left_to_aiohttp(unusual):
    assert DirectChannel.to(unusual) is None
