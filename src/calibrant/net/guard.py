"""Calls to a URL that a remote caller chose: public HTTPS only.

A URL's form is checked when it is given. Its name is resolved for every connection, all of its
addresses must be public, and the connection goes to those addresses without a second lookup.
"""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING

from calibrant.errors import InputError, RunStoppedError
from calibrant.net.client import HttpClient
from calibrant.net.limiter import Limiter

if TYPE_CHECKING:
    from ssl import SSLContext

MAX_URL_CHARACTERS = 2048

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# `ipaddress` calls these global, in some or all versions of Python.
_NOT_PUBLIC = [
    ip_network("168.63.129.16/32"),  # Azure's platform address
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # protocol assignments, Teredo among them
    ip_network("2002::/16"),  # 6to4
    ip_network("3fff::/20"),  # documentation
]

_LABEL = re.compile(r"[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?")
# The C library reads 2130706433, 0x7f000001, 0177.0.0.1 and 127.1 as addresses.
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_PRIVATE_ENDINGS = frozenset(
    {"arpa", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost"}
)

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""A host's addresses. Raises `OSError` if it has none."""


class BlockedError(RunStoppedError):
    """The guard refused to connect. Nothing was sent."""

    code = "address_blocked"


def is_public(address: str) -> bool:
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    if isinstance(parsed, IPv6Address):
        if parsed.ipv4_mapped or parsed in _NAT64:
            parsed = IPv4Address(parsed.packed[-4:])
        elif parsed not in _GLOBAL_UNICAST or parsed.scope_id:
            return False
    return (
        parsed.is_global
        and not parsed.is_multicast
        and not any(parsed in network for network in _NOT_PUBLIC)
    )


async def _system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


@dataclass(frozen=True, kw_only=True)
class Guard:
    """The fields are for tests. No setting or variable reaches them."""

    resolver: Resolver = _system_resolver
    is_allowed: Callable[[str], bool] = is_public
    ssl_context: "SSLContext | None" = None
    """By default, the system's authorities."""
    ports: Collection[int] = (443,)

    def fault_in(self, url: str) -> str | None:
        """What is wrong with the URL's form, without quoting it: it may hold a password."""
        from yarl import URL

        if len(url) > MAX_URL_CHARACTERS:
            return f"it is longer than {MAX_URL_CHARACTERS:,} characters"
        if not url.isprintable() or " " in url or "\\" in url:
            return "it holds a space, a backslash or a control character"
        try:
            # The parser that the connection uses, so that the two cannot read different hosts.
            parsed = URL(url)
            host, port = (parsed.raw_host or "").lower().removesuffix("."), parsed.port
        except ValueError:
            return "it is not a valid URL"
        labels = host.split(".")
        if parsed.scheme != "https":
            return "it does not start with https://"
        if "@" in url.partition("//")[2].partition("/")[0].partition("?")[0]:
            return "it holds a user name or password"
        if ":" in host or _NUMBER.fullmatch(labels[-1]):
            return "its host is an IP address, not a name"
        if len(host) > 253 or not all(map(_LABEL.fullmatch, labels)):
            return "its host is not a valid name"
        if len(labels) < 2 or labels[-1] in _PRIVATE_ENDINGS:
            return "its host is not a public name"
        if port not in self.ports:
            return "its port is not 443"
        return None

    async def resolve(self, host: str) -> Sequence[str]:
        """The addresses to connect to. One that is not allowed refuses them all."""
        addresses = await self.resolver(host)
        if not addresses:
            raise OSError(f"{host} has no address")
        if not all(map(self.is_allowed, addresses)):
            # Naming the address would tell the caller about the server's own network.
            raise BlockedError(
                f"{host} resolves to an address that is not public, so nothing was sent. "
                "Use a host on the public internet."
            )
        return addresses


default_guard = Guard()


def check_url(url: str) -> None:
    """The form alone: nothing is resolved."""
    if fault := default_guard.fault_in(url):
        raise InputError(
            f"`url` must be public HTTPS, such as https://api.example.com/path, but {fault}.",
            field="url",
        )


def guarded_client(limiter: Limiter | None = None) -> HttpClient:
    return HttpClient(limiter, guard=default_guard)
