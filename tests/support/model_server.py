"""A scripted model server on loopback, for sync tests, async tests and subprocesses alike.

with ModelServer(lambda request: verdict(1) if request.model == "judge" else "Paris") as server:
    spec = {"model": "judge", "base_url": server.base_url}

A path that ends in /messages is answered in Anthropic's format, any other in OpenAI's.
"""

import asyncio
import inspect
import json
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web


@dataclass
class Request:
    number: int
    """From 0, in order of arrival."""
    method: str
    url: str
    path: str
    query: Any
    headers: Any
    body: Any
    time: float = field(default_factory=time.monotonic)
    content: bytes = b""
    """The body as it was sent."""

    @property
    def model(self):
        return self.body.get("model")

    @property
    def text(self):
        """The text of all messages, the system's included."""
        parts = [self.body["system"]] if "system" in self.body else []
        parts += [message.get("content") or "" for message in self.body.get("messages", [])]
        return "\n".join(part if isinstance(part, str) else json.dumps(part) for part in parts)


@dataclass
class Reply:
    text: str | None = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    json: Any = None
    """The whole body, in place of a chat completion."""
    raw: bytes | None = None
    """The whole body, as bytes."""
    usage: tuple[int, int] | None = (10, 5)
    """Input and output tokens; None leaves usage out."""
    finish_reason: str | None = None
    message: dict = field(default_factory=dict)
    """Further fields of an OpenAI message, such as `refusal` or `tool_calls`."""
    model: str | None = None
    delay: float = 0
    hang: bool = False
    """Accept the request and never answer."""
    drop: bool = False
    """Cut the connection without answering."""


def verdict(score, reasoning="Scripted."):
    """What a judge says to a rubric that asks for a score."""
    return json.dumps({"reasoning": reasoning, "score": score})


def error(status, message="Scripted failure.", headers=None, **fields):
    """An error in OpenAI's shape; `fields` are such as `code` and `param`."""
    body = {"error": {"message": message, **fields}}
    return Reply(status=status, headers=headers or {}, json=body)


def in_turn(*replies):
    """A script that gives these replies in order, and the last one from then on."""
    return lambda request: replies[min(request.number, len(replies) - 1)]


class ModelServer:
    """`script(request) -> str | Reply`, sync or async, runs on the server's own event loop."""

    def __init__(self, script, ssl_context=None):
        self._ssl_context = ssl_context
        self.script = script
        self.requests = []
        self.in_flight = 0
        self.peak_concurrency = 0

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._script_errors = []
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._script_errors:
            raise self._script_errors[0]

    async def _start(self):
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        site = web.TCPSite(
            self._runner, "127.0.0.1", 0, backlog=1024, ssl_context=self._ssl_context
        )
        await site.start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.base_url = f"{self.url}/v1"

    async def _stop(self):
        await self._runner.cleanup()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _handle(self, incoming):
        content = await incoming.content.read()
        request = Request(
            number=len(self.requests),
            method=incoming.method,
            url=str(incoming.url),
            path=incoming.path,
            query=incoming.query,
            headers=incoming.headers,
            body=json.loads(content) if content and incoming.content_type != "text/plain" else {},
            content=content,
        )
        self.requests.append(request)
        self.in_flight += 1
        self.peak_concurrency = max(self.peak_concurrency, self.in_flight)
        try:
            reply = await self._run_script(request)
            if reply.delay:
                await asyncio.sleep(reply.delay)
            if reply.hang:
                await asyncio.Event().wait()
            if reply.drop:
                incoming.transport.abort()
            return web.Response(
                status=reply.status,
                headers={"Content-Type": "application/json"} | reply.headers,
                body=_body(request, reply),
            )
        finally:
            self.in_flight -= 1

    async def _run_script(self, request):
        try:
            reply = self.script(request)
            if inspect.isawaitable(reply):
                reply = await reply
        except Exception as failure:
            self._script_errors.append(failure)
            return error(400, f"The test's script raised {failure!r}")
        return reply if isinstance(reply, Reply) else Reply(reply)


def _body(request, reply):
    if reply.raw is not None:
        return reply.raw
    if reply.json is not None:
        return json.dumps(reply.json).encode()
    if reply.status >= 400:
        return json.dumps({"error": {"message": reply.text or "Scripted failure."}}).encode()
    if request.path.endswith("/messages"):
        token_names = ("input_tokens", "output_tokens")
        body = {
            "type": "message",
            "content": [] if reply.text is None else [{"type": "text", "text": reply.text}],
            "stop_reason": reply.finish_reason or "end_turn",
        }
    else:
        token_names = ("prompt_tokens", "completion_tokens")
        message = {"role": "assistant", "content": reply.text} | reply.message
        body = {"choices": [{"message": message, "finish_reason": reply.finish_reason or "stop"}]}
    body["model"] = reply.model or request.model
    if reply.usage is not None:
        body["usage"] = dict(zip(token_names, reply.usage, strict=True))
    return json.dumps(body).encode()
