"""Stand-ins and the `rig` fixture for tests of calls."""

import os
import socket
from contextlib import ExitStack, contextmanager

import pytest

from calibrant.domain.model import ModelSpec
from calibrant.llm.pool import ModelPool
from calibrant.net import retries
from calibrant.net.client import HttpClient
from tests.support.model_server import ModelServer, in_turn


class RecordingLedger:
    def __init__(self):
        self.reserved = []
        self.settled = []

    async def reserve(self, worst_case_usd):
        self.reserved.append(worst_case_usd)

    def settle(self, worst_case_usd, cost_usd):
        assert worst_case_usd in self.reserved
        self.settled.append(cost_usd)


class MemoryCache(dict):
    def put(self, key, value):
        self[key] = value


class Rig:
    """A client and a ledger, with scripted servers that last for one test."""

    def __init__(self, http, stack):
        self.http = http
        self.ledger = RecordingLedger()
        self._stack = stack

    def serve(self, *replies):
        """Takes a script, or replies to give in turn."""
        script = replies[0] if callable(replies[0]) else in_turn(*replies)
        self.server = self._stack.enter_context(ModelServer(script))
        self.requests = self.server.requests
        return self.server

    def pool(self, cache=None, **settings):
        """A pool whose model `m` is on the latest server, at $1 and $2 a thousand tokens."""
        usual = {
            "model": "m",
            "base_url": self.server.base_url,
            "price": {"input": 1000, "output": 2000},
            "max_output_tokens": 100,
        }
        return ModelPool({"m": ModelSpec(**usual | settings)}, self.http, self.ledger, cache)

    def model(self, cache=None, **settings):
        return self.pool(cache, **settings).get("m")


@pytest.fixture
async def rig(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF", 0.002)
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with ExitStack() as stack:
        async with HttpClient() as http:
            rig = Rig(http, stack)
            yield rig
    assert len(rig.ledger.reserved) == len(rig.ledger.settled)


@contextmanager
def closed_port():
    """The URL of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
