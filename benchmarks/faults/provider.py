"""A model provider on loopback that keeps its own bill, and can be told to misbehave."""

import gzip
import json
import random
import re
import zlib
from collections import Counter

from aiohttp import web

from tests.support import autofix, generation, improving
from tests.support.batch_server import KEY, BatchServer
from tests.support.guarded import key_and_certificate, tls_contexts
from tests.support.model_server import Reply, error, verdict
from tests.support.project import number_in

PRICE = {"input": 1000, "output": 2000}
"""Dollars a million tokens."""
OUTPUT_TOKENS = 100
_CALLS = ("/chat/completions", "/messages", "/embeddings")

# Error replies and redirects, which no provider bills.
REFUSALS = {
    "429": lambda: web.Response(status=429, headers={"Retry-After": "0"}, text="Slow down."),
    "429-odd-wait": lambda: web.Response(status=429, headers={"Retry-After": "-inf"}),
    "500": lambda: web.json_response({"error": {"message": "Oops \ud83d\0"}}, status=500),
    "502-html": lambda: web.Response(status=502, text="<html><b>Bad gateway</b>\x1b[2J"),
    "503-binary": lambda: web.Response(status=503, body=b"\xff\xfe\0\0" * 50),
    "400-odd-shape": lambda: web.json_response([[], {"error": None}], status=400),
    "400-key": lambda: web.json_response({"error": {"message": f"Not for {KEY}."}}, status=400),
    "500-key": lambda: web.Response(status=500, text=f"Authorization: {KEY}"),
}
# What is written to the socket in place of a reply, before it is closed.
WRECKS = {
    "cut": b"",
    "cut-in-head": b"HTTP/1.1 200 OK\r\nContent-Le",
    "cut-in-body": b'HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{"choices": [',
    "not-http": b"\x16\x03\x01 SSH-2.0\r\n\r\n",
    "bad-chunks": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\nx\r\n",
    "bad-length": b"HTTP/1.1 200 OK\r\nContent-Length: -5\r\n\r\n{}",
    "false-gzip": b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 2\r\n\r\n{}",
    "upgrade": b"HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n",
}
_HUGE = gzip.compress(b" " * 20_000_000, 1)
BODIES = {
    "html": b"<!doctype html><title>Sign in to the Wi-Fi</title>",
    "empty": b"",
    "null": b"null",
    "list": b"[1, 2]",
    "deep": b"[" * 5000 + b"]" * 5000,
    "not-utf8": b'{"choices": "\xff\xfe"}',
    "huge": _HUGE,
}
ODD_VALUES = [
    *(None, True, -7, 0, 10**11, 10**30, 1e308, float("nan"), float("inf"), 0.5),
    *("", "many", "a\0b", "\ud83d", "x" * 100_000, KEY, [], {}, [None], [[1]], {"a": {"b": 1}}),
]
FAULTS = [*REFUSALS, *WRECKS, *BODIES, "hang", *["odd-value"] * 12, *["odd-usage"] * 4]


class Provider(BatchServer):
    def __init__(self, hangs=True):
        """Hangs need a short timeout, which a busy machine could trip by itself."""
        super().__init__(self._serve_line)
        self._faults = [fault for fault in FAULTS if hangs or fault != "hang"]
        self.reset()

    async def _start(self):
        """It answers over TLS too, as a live target must."""
        await super()._start()
        serving, _ = tls_contexts()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=serving).start()
        certificate = key_and_certificate()[1].decode()
        self.over_tls = {"port": self._runner.addresses[1][1], "certificate": certificate}

    def reset(self, seed=None, fault_share=0.0):
        self.served = Counter()
        """How often each request was served, and so billed."""
        self.by_batch = set()
        self.bought_again = 0
        """Requests that were served though a batch had served them already."""
        self.billed_usd = 0.0
        self.faults_dealt = Counter()
        self.batches.clear()
        self.misbehave(seed, fault_share)

    def misbehave(self, seed, fault_share):
        self._seed, self._fault_share, self._arrivals = seed, fault_share, Counter()

    async def _handle(self, incoming):
        if incoming.path.endswith(_CALLS):
            content = await incoming.content.read()
            chance, fault = self._draw(zlib.crc32(content), self._fault_share)
            if fault in REFUSALS:
                return REFUSALS[fault]()
            reply = self._serve(incoming.path, json.loads(content))
        else:
            # A batch makes few requests, and each matters more.
            chance, fault = self._draw(f"{incoming.method} {incoming.path}", 2 * self._fault_share)
            if fault in REFUSALS:
                return REFUSALS[fault]()
            response = await super()._handle(incoming)
            if fault is None:
                return response
            is_json = response.content_type == "application/json"
            reply = json.loads(response.body) if is_json else {}
        return await self._spoiled(incoming, reply, fault, chance)

    def _draw(self, request, share):
        """By the request and how often it has come, so that their order does not matter."""
        self._arrivals[request] += 1
        chance = random.Random(f"{self._seed} {request} {self._arrivals[request]}")
        fault = chance.choice(self._faults) if chance.random() < share else None
        self.faults_dealt.update([fault] if fault else [])
        return chance, fault

    async def _spoiled(self, incoming, reply, fault, chance):
        if fault == "hang":
            await self._loop.create_future()
        if fault in WRECKS:
            incoming.transport.write(WRECKS[fault])
            incoming.transport.close()
        if fault in BODIES:
            packed = {"Content-Encoding": "gzip"} if fault == "huge" else {}
            return web.Response(body=BODIES[fault], headers=packed)
        if fault == "odd-usage":
            odd = chance.choice([value for value in ODD_VALUES if value not in (0, 0.5)])
            reply["usage"] = dict.fromkeys(reply.get("usage", ()), odd)
        if fault == "odd-value":
            _replace_a_value(reply, chance)
        return web.json_response(reply)

    def _serve(self, path, body):
        if path.endswith("/embeddings"):
            self.served.update(body["input"])
            tokens = sum(map(len, body["input"]))
            self.billed_usd += tokens * PRICE["input"] / 1e6
            data = [{"index": n, "embedding": _vector(t)} for n, t in enumerate(body["input"])]
            return {"data": data, "usage": {"prompt_tokens": tokens}}
        text, tokens = _text_for(_Asked(body)), self._bill(body, 1)
        if path.endswith("/messages"):
            usage = {"input_tokens": tokens, "output_tokens": OUTPUT_TOKENS}
            said = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
        else:
            usage = {"prompt_tokens": tokens, "completion_tokens": OUTPUT_TOKENS}
            said = {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
        return said | {"model": body["model"], "usage": usage}

    def _serve_line(self, request):
        if self._draw(request.text, self._fault_share)[1]:
            return error(400, f"Not for {KEY}.")
        return Reply(_text_for(request), usage=(self._bill(request.body, 0.5), OUTPUT_TOKENS))

    def _bill(self, body, price_share):
        """Close to the worst case, so that a cap has little slack. Gives the input tokens."""
        asked = json.dumps([body["model"], body.get("system"), body["messages"]])
        self.served[asked] += 1
        self.bought_again += asked in self.by_batch
        self.by_batch.update([asked] if price_share < 1 else [])
        tokens = sum(len(message["content"]) for message in body["messages"])
        usd = (tokens * PRICE["input"] + OUTPUT_TOKENS * PRICE["output"]) / 1e6
        self.billed_usd += 0 if body["model"] == "theirs" else usd * price_share
        return tokens


class _Asked:
    def __init__(self, body):
        self.body, self.model = body, body["model"]
        contents = [message["content"] for message in body["messages"]]
        self.text = "\n".join([str(body.get("system", "")), *contents])


def _text_for(request):
    """The same for the same request, so that a resumed job can end as an undisturbed one does."""
    text = request.text
    if "Merge them into" in text:
        return json.dumps({"suggestions": [{"fix": "Check the handbook.", "causes": [1]}]})
    if "You improve the system prompt" in text:
        return autofix.proposal(autofix.GOOD)
    if request.model == "bot":
        return autofix.under_instruction(request)
    if request.model in ("target", "theirs"):
        return f"answer {number_in(request)}"
    if request.model == "learner":
        return improving.learning_judge(request)
    if '"claims"' in text:
        return json.dumps({"claims": [{"claim": "It answers.", "reasoning": "", "holds": True}]})
    if "<passage-" in text and "Depot" in text and '"score"' not in text:
        return generation.good_author(request)
    if '"score"' in text:
        numbered = re.search(r"Question <(\d+)>", text)
        return verdict(float(int(numbered[1]) % 3 > 0) if numbered else 0.5)
    return "It costs 29 dollars."


def _vector(text):
    counts = Counter(zlib.crc32(word.encode()) % 16 for word in text.split())
    return [counts[place] + 0.1 for place in range(16)]


def _replace_a_value(holder, chance):
    """Anywhere in the reply but its usage, since a plausible lie there cannot be known."""
    while places := [p for p in _places(holder) if p != "usage"]:
        place = chance.choice(places)
        if not _places(holder[place]) or chance.random() < 0.25:
            holder[place] = chance.choice(ODD_VALUES)
            return
        holder = holder[place]


def _places(value):
    if isinstance(value, list):
        return list(range(len(value)))
    return list(value) if isinstance(value, dict) else []
