"""Addresses are classified as strings. Every connection goes to the test's own server."""

from dataclasses import replace
from ipaddress import IPv4Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant.domain.model import CallLimits
from calibrant.errors import InputError, RunStoppedError
from calibrant.net.client import HttpClient
from calibrant.net.endpoint import Endpoint
from calibrant.net.guard import BlockedError, Guard, check_url, guarded_client, is_public
from tests.support.guarded import HOST, LOOPBACK, public_server
from tests.support.model_server import ModelServer, Reply

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 169.254.169.254 172.16.0.1 192.168.1.1
    192.0.0.9 192.0.0.192 192.0.2.1 192.88.99.1 198.18.0.1 168.63.129.16 224.0.0.1 240.0.0.1
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 ff0e::1
    ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::ffff:168.63.129.16 ::ffff:224.0.0.1 64:ff9b::7f00:1
    64:ff9b::a9fe:a9fe 64:ff9b:1::1 ::127.0.0.1 ::8.8.8.8 ::ffff:0:127.0.0.1 2002:7f00:1::
    2001::1 2001:db8::1 3fff::1 2606:4700::1%eth0 localhost 127.1 2130706433
"""


def test_only_public_addresses_are_public():
    assert [address for address in NOT_PUBLIC.split() if is_public(address)] == []
    public = ["8.8.8.8", "100.128.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
    assert all(map(is_public, public))


@given(st.integers(0, 2**32 - 1))
def test_an_embedded_address_is_judged_as_itself(number):
    address = IPv4Address(number)
    assert is_public(f"::ffff:{address}") == is_public(str(address))
    assert is_public(f"64:ff9b::{address}") == is_public(str(address))


@pytest.mark.parametrize(
    ("fault", "urls"),
    [
        ("https://", "http://api.example.com/ ftp://api.example.com/ api.example.com/v1"),
        ("port", "https://api.example.com:8443/ https://api.example.com:0/"),
        ("password", "https://me:hunter2@api.example.com/ https://@api.example.com/"),
        (
            "IP address",
            "https://8.8.8.8/ https://[::1]/ https://[2606:4700::1111]/ https://2130706433/ "
            "https://0x7f000001/ https://0177.0.0.1/ https://127.1/ https://127.0.0.1./ "
            "https://①②⑦。0。0。1/ https://1.0X7F/ https://example.123/",
        ),
        (
            "public name",
            "https://localhost/ https://LOCALHOST./ https://app.localhost/ https://wiki/ "
            "https://printer.local/ https://metadata.google.internal/",
        ),
        ("valid|IP address", "https:// https://a..example.com/ https://[/ https://%31%32%37.1/"),
        ("backslash", "https://api.example.com\\@other.example.com/"),
        ("longer", f"https://api.example.com/{'a' * 2048}"),
    ],
)
def test_the_form_of_a_url_is_checked(fault, urls):
    for url in urls.split():
        with pytest.raises(InputError, match=f"but .*({fault})") as refusal:
            check_url(url)
        assert refusal.value.field == "url"
        assert "hunter2" not in refusal.value.message


def test_public_https_passes():
    for url in (
        "https://api.example.com/v1/chat/completions?api-version=2026-01-01",
        "HTTPS://API.Example.com:443",
        "https://bücher.example/a@b?to=c@d",
        "https://1password.example.com./",
    ):
        assert Guard().fault_in(url) is None


@given(st.text())
def test_any_text_is_judged_and_a_name_needs_a_dot(text):
    fault = Guard().fault_in(f"https://{text}")
    assert fault is not None or "." in text or not text.isascii()


async def test_one_private_address_refuses_them_all():
    async def resolver(host):
        return ["8.8.8.8", "10.1.2.3"]

    with pytest.raises(BlockedError, match="not public") as refusal:
        await Guard(resolver=resolver).resolve(HOST)
    assert "10.1.2.3" not in refusal.value.message


def endpoint(url):
    return Endpoint(url, name="target", limits=CallLimits(tries=1, timeout=5))


async def test_each_connection_is_resolved_once_and_checked_again(monkeypatch):
    closing = Reply("hello", headers={"Connection": "close"})
    with public_server(lambda request: closing, monkeypatch) as server:
        verdicts = iter([True, True, False])
        guard = replace(server.guard, is_allowed=lambda address: next(verdicts))
        async with HttpClient(guard=guard) as http:
            for _ in range(2):
                assert b"hello" in (await http.send(endpoint(server.url), b"{}")).body
            with pytest.raises(BlockedError):
                await http.send(endpoint(server.url), b"{}")
    assert server.lookups == [HOST] * 3
    assert len(server.requests) == 2


async def test_the_real_policy_refuses_a_name_for_loopback(monkeypatch):
    with public_server(lambda request: "hello", monkeypatch) as server:
        async with HttpClient(guard=replace(server.guard, is_allowed=is_public)) as http:
            with pytest.raises(BlockedError, match="not public"):
                await http.send(endpoint(server.url), b"{}")
    assert server.requests == []


async def test_an_ip_literal_does_not_get_round_the_resolver(monkeypatch):
    with public_server(lambda request: "hello", monkeypatch) as server:
        async with guarded_client() as http:
            with pytest.raises(BlockedError, match="IP address"):
                await http.send(endpoint(f"https://{LOOPBACK}:{server.port}/"), b"{}")
    assert server.requests == []


async def test_the_certificate_must_be_for_the_name_and_trusted(monkeypatch):
    with public_server(lambda request: "hello", monkeypatch) as server:
        async with guarded_client() as http:
            await http.send(endpoint(server.url), b"{}")  # Leaves a connection to that address.
            with pytest.raises(RunStoppedError, match="mismatch"):
                await http.send(endpoint(f"https://other.example.com:{server.port}/"), b"{}")
        async with HttpClient(guard=replace(server.guard, ssl_context=None)) as http:
            with pytest.raises(RunStoppedError, match="certificate verify failed"):
                await http.send(endpoint(server.url), b"{}")
    assert len(server.requests) == 1


async def test_no_redirect_is_followed_and_no_proxy_used(monkeypatch):
    moved = Reply(status=307, headers={"Location": "/elsewhere"})
    with (
        ModelServer(lambda request: "proxied") as proxy,
        public_server(lambda request: moved, monkeypatch) as server,
    ):
        for name in ("https_proxy", "HTTPS_PROXY", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        async with guarded_client() as http:
            with pytest.raises(RunStoppedError, match="Redirects are not followed"):
                await http.send(endpoint(f"{server.url}/here"), b"{}")
    assert [request.path for request in server.requests] == ["/here"]
    assert proxy.requests == []
