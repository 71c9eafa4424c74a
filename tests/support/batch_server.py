"""A stand-in for the batch APIs of OpenAI, Anthropic and Vertex AI, beside their ordinary calls.

with BatchServer(script) as server:
    spec = server.spec("anthropic", "judge")

`script` answers each line as it does each ordinary call; a status of 400 or more is a refused
line. Results come back in reverse order, and lists in pages of two.
"""

import json
import re
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes

from aiohttp import web

from tests.support.model_server import ModelServer, Reply, Request, _body

PROVIDERS = ("openai", "anthropic", "vertex")
KEY = "stand-in-key-0123"
KEY_VARIABLE = "BATCH_SERVER_KEY"
PAGE = 2

_JOBS = "/v1/projects/demo/locations/europe-west4/batchPredictionJobs"
_STATES = {
    "openai": {"running": "in_progress"},
    "anthropic": {"running": "in_progress", "cancelling": "canceling"},
    "vertex": {"completed": "succeeded", "expired": "failed"},
}


@dataclass
class Batch:
    id: str
    provider: str
    requests: dict
    """By the line's id."""
    order: dict = field(default_factory=dict)
    """What it was created with."""
    state: str = "running"
    replies: dict = field(default_factory=dict)
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def is_final(self):
        return self.state not in ("running", "cancelling")

    @property
    def served(self):
        return sum(reply.status == 200 for reply in self.replies.values())


class BatchServer(ModelServer):
    def __init__(self, script):
        super().__init__(script)
        self.batches = []
        self.files = {}
        self.is_held = False
        """Batches run on, or stay cancelling, for as long as this is set."""
        self.ending = "completed"
        """Or `expired`, or `failed`, which serves no line."""
        self.finished_early = 0
        """How many lines are served in a batch that expires or is cancelled."""
        self.lost_lines = 0
        """How many served lines are left out of the results."""
        self.faults = []
        """For each creation in turn: `drop`, `hang` or 500 after making the batch; or, without
        making it, `drop-before` or another status."""
        self.created = threading.Event()
        self.cancellations = 0

    def spec(self, provider, model="judge", **fields):
        spec = {"model": model, "base_url": self.base_url, "api_key_env": KEY_VARIABLE}
        spec |= {"price": {"input": 1000, "output": 2000}, "max_output_tokens": 100}
        if provider != "vertex":
            return spec | {"api": provider, "batch": True} | fields
        place = {"project": "demo", "location": "europe-west4", "bucket": "gs://evals/batches"}
        return spec | {"vertex": place | {"storage_url": self.url}} | fields

    @property
    def lines_bought(self):
        return sum(len(batch.requests) for batch in self.batches)

    async def _handle(self, incoming):
        path = incoming.path
        if path.endswith(("/chat/completions", "/messages")):
            return await super()._handle(incoming)
        content = await incoming.content.read()
        given = incoming.headers.get("x-api-key") or incoming.headers.get("Authorization", "")
        if given.removeprefix("Bearer ") != KEY:
            return _error(401, f"Unknown key {given}.")
        for method, pattern, handler in self._routes():
            if incoming.method == method and (match := re.fullmatch(pattern, path)):
                try:
                    reply = await handler(incoming, content, *match.groups())
                except LookupError:
                    return _error(404, "No such thing.")
                if isinstance(reply, bytes):
                    return web.Response(body=reply)
                return reply if isinstance(reply, web.Response) else web.json_response(reply)
        return _error(404, "No such route.")

    def _routes(self):
        return [
            ("POST", "/v1/files", self._upload_file),
            ("GET", "/v1/files/(.+)/content", self._download),
            ("POST", "/v1/batches", self._create_on_openai),
            ("GET", "/v1/batches", self._list_on_openai),
            ("POST", "/v1/messages/batches", self._create_on_anthropic),
            ("GET", "/v1/messages/batches", self._list_on_anthropic),
            ("GET", "/v1/messages/batches/(.+)/results", self._download),
            ("POST", "/upload/storage/v1/b/evals/o", self._upload_object),
            ("GET", "/storage/v1/b/evals/o", self._list_objects),
            ("GET", "/storage/v1/b/evals/o/(.+)", self._download_object),
            ("POST", _JOBS, self._create_on_vertex),
            ("GET", _JOBS, self._list_on_vertex),
            ("POST", f"{_JOBS}/(.+):cancel", self._cancel),
            ("GET", f"{_JOBS}/(.+)", self._poll),
            ("POST", "/v1/(?:messages/)?batches/(.+)/cancel", self._cancel),
            ("GET", "/v1/(?:messages/)?batches/(.+)", self._poll),
            ("POST", r"/v1/projects/.+/google/models/(.+):generateContent", self._generate),
        ]

    async def _upload_file(self, incoming, content):
        head = f"Content-Type: {incoming.headers['Content-Type']}\r\n\r\n".encode()
        parts = {
            part.get_param("name", header="content-disposition"): part
            for part in message_from_bytes(head + content).get_payload()
        }
        if parts["purpose"].get_payload() != "batch":
            return _error(400, "Wrong purpose.")
        file_id = f"file-{len(self.files)}"
        self.files[file_id] = parts["file"].get_payload(decode=True)
        return {"id": file_id, "object": "file"}

    async def _upload_object(self, incoming, content):
        assert incoming.query["uploadType"] == "media"
        self.files[incoming.query["name"]] = content
        return {"name": incoming.query["name"]}

    async def _download(self, incoming, content, name):
        return self.files[name]

    async def _download_object(self, incoming, content, name):
        assert incoming.query["alt"] == "media"
        assert "/" not in incoming.rel_url.raw_path.partition("/o/")[2]
        return self.files[name]

    async def _create_on_openai(self, incoming, content):
        order = json.loads(content)
        rows = _rows(self.files[order["input_file_id"]])
        assert order["completion_window"] == "24h"
        assert {(row["method"], row["url"]) for row in rows} == {("POST", order["endpoint"])}
        lines = [(row["custom_id"], row["body"]) for row in rows]
        return await self._create(incoming, "openai", lines, order)

    async def _create_on_anthropic(self, incoming, content):
        assert incoming.headers["anthropic-version"]
        lines = [(row["custom_id"], row["params"]) for row in json.loads(content)["requests"]]
        return await self._create(incoming, "anthropic", lines, {})

    async def _create_on_vertex(self, incoming, content):
        order = json.loads(content)
        [source] = order["inputConfig"]["gcsSource"]["uris"]
        requests = [row["request"] for row in _rows(self.files[_object_name(source)])]
        lines = [(request["labels"]["calibrant_line"], request) for request in requests]
        return await self._create(incoming, "vertex", lines, order)

    async def _create(self, incoming, provider, lines, order):
        if len(dict(lines)) != len(lines) or not all(
            re.fullmatch(r"[a-z0-9_-]{1,63}", line_id) for line_id, _ in lines
        ):
            return _error(400, "Ids must be plain and unique.")
        fault = self.faults.pop(0) if self.faults else None
        batch = Batch(str(7000 + len(self.batches)), provider, dict(lines), order)
        if fault in (None, "drop", "hang", 500):
            self.batches.append(batch)
            self.created.set()
        if fault == "hang":
            await self._loop.create_future()
        if fault in ("drop", "drop-before"):
            incoming.transport.abort()
        return _error(fault, "Scripted failure.") if isinstance(fault, int) else _shown(batch)

    async def _poll(self, incoming, content, batch_id):
        return _shown(await self._advanced({each.id: each for each in self.batches}[batch_id]))

    async def _cancel(self, incoming, content, batch_id):
        batch = {each.id: each for each in self.batches}[batch_id]
        if batch.is_final:
            return _error(400, "It has ended.")
        self.cancellations += 1
        batch.state = "cancelling"
        return {} if batch.provider == "vertex" else _shown(batch)

    async def _list_on_openai(self, incoming, content):
        return await self._page("openai", incoming.query.get("after"))

    async def _list_on_anthropic(self, incoming, content):
        return await self._page("anthropic", incoming.query.get("after_id"))

    async def _page(self, provider, after):
        batches = [each for each in reversed(self.batches) if each.provider == provider]
        rest = batches[[each.id for each in batches].index(after) + 1 :] if after else batches
        page = [_shown(await self._advanced(each)) for each in rest[:PAGE]]
        return {"data": page, "has_more": len(rest) > PAGE}

    async def _list_on_vertex(self, incoming, content):
        [name] = re.fullmatch(r'display_name="(.+)"', incoming.query["filter"]).groups()
        jobs = [_shown(each) for each in self.batches if each.order.get("displayName") == name]
        return {"batchPredictionJobs": jobs} if jobs else {}

    async def _list_objects(self, incoming, content):
        names = sorted(name for name in self.files if name.startswith(incoming.query["prefix"]))
        start = int(incoming.query.get("pageToken", 0))
        page = {"items": [{"name": name} for name in names[start : start + PAGE]]} if names else {}
        return page | ({"nextPageToken": str(start + PAGE)} if names[start + PAGE :] else {})

    async def _generate(self, incoming, content, model):
        request = _request("vertex", json.loads(content), model, len(self.requests))
        self.requests.append(request)
        reply = await self._run_script(request)
        return web.json_response(_reply_body("vertex", request, reply), status=reply.status)

    async def _advanced(self, batch):
        if batch.is_final or self.is_held:
            return batch
        batch.state = "cancelled" if batch.state == "cancelling" else self.ending
        count = {"completed": None, "failed": 0}.get(batch.state, self.finished_early)
        model = batch.order.get("model", "").rpartition("/")[2]
        rows = []
        for number, (line_id, body) in enumerate(batch.requests.items()):
            reply = answer = None
            if count is None or number < count:
                request = _request(batch.provider, body, model, number)
                reply = batch.replies[line_id] = await self._run_script(request)
                answer = _reply_body(batch.provider, request, reply)
            if number >= self.lost_lines:
                rows.insert(0, _ROWS[batch.provider](batch, line_id, reply, answer))
        self._store_results(batch, [row for row in rows if row])
        return batch

    def _store_results(self, batch, rows):
        if batch.provider == "anthropic":
            self.files[batch.id] = _jsonl(rows)
        elif batch.provider == "openai":
            served = [row for row in rows if (row["response"] or {}).get("status_code") == 200]
            errors = [row for row in rows if row not in served]
            for name, kept in {"output_file_id": served, "error_file_id": errors}.items():
                if kept:
                    batch.order[name] = f"file-{batch.id}-{name}"
                    self.files[batch.order[name]] = _jsonl(kept)
        elif rows:
            prefix = batch.order["outputConfig"]["gcsDestination"]["outputUriPrefix"]
            folder = f"{_object_name(prefix)}/prediction-model-2026-01-01T00:00:00Z"
            self.files[f"{folder}/incremental_predictions/predictions_1.jsonl"] = _jsonl(rows[::2])
            self.files[f"{folder}/incremental_predictions/predictions_2.jsonl"] = _jsonl(rows[1::2])
            if batch.state == "completed":
                self.files[f"{folder}/predictions.jsonl"] = _jsonl(rows)


def _shown(batch):
    state = _STATES[batch.provider].get(batch.state, batch.state)
    served, refused = batch.served, len(batch.replies) - batch.served
    unserved = len(batch.requests) - len(batch.replies)
    problem = {"message": "The input is not valid."} if batch.state == "failed" else None
    if batch.provider == "openai":
        return batch.order | {
            "id": batch.id,
            "status": state,
            "created_at": int(batch.created_at.timestamp()),
            "request_counts": {"completed": served, "failed": refused},
            "errors": problem and {"data": [problem]},
        }
    if batch.provider == "vertex":
        return batch.order | {
            "name": f"projects/1234/locations/europe-west4/batchPredictionJobs/{batch.id}",
            "state": f"JOB_STATE_{state.upper()}",
            "completionStats": {"successfulCount": str(served), "failedCount": str(refused)},
            **({"error": problem} if problem else {}),
        }
    counts = dict.fromkeys(("processing", "canceled", "expired"), 0)
    counts[_anthropic_fate(batch) if batch.is_final else "processing"] = unserved
    return {
        "id": batch.id,
        "processing_status": "ended" if batch.is_final else state,
        "created_at": batch.created_at.isoformat().replace("+00:00", "Z"),
        "request_counts": counts | {"succeeded": served, "errored": refused},
    }


def _anthropic_fate(batch):
    return "canceled" if batch.state == "cancelled" else "expired"


def _openai_row(batch, line_id, reply, answer):
    if reply:
        response = {"status_code": reply.status, "body": answer}
        return {"custom_id": line_id, "response": response, "error": None}
    error = {"code": "batch_expired", "message": "Not run in time."}
    return batch.state == "expired" and {"custom_id": line_id, "response": None, "error": error}


def _anthropic_row(batch, line_id, reply, answer):
    if reply is None:
        result = {"type": _anthropic_fate(batch)}
    elif reply.status == 200:
        result = {"type": "succeeded", "message": answer}
    else:
        result = {"type": "errored", "error": answer}
    return {"custom_id": line_id, "result": result}


def _vertex_row(batch, line_id, reply, answer):
    row = {"request": batch.requests[line_id], "status": "", "response": answer}
    if reply and reply.status != 200:
        return row | {"status": json.dumps(answer), "response": {}}
    return reply and row


_ROWS = {"openai": _openai_row, "anthropic": _anthropic_row, "vertex": _vertex_row}


def _request(provider, body, model, number):
    """Vertex AI's is given `model` and `messages` too, so that one script serves all three."""
    if provider == "vertex":
        turns = [body.get("systemInstruction", {"parts": []}), *body["contents"]]
        texts = [part.get("text") for turn in turns for part in turn["parts"]]
        body = body | {"model": model, "messages": [{"content": text} for text in texts]}
    path = "/v1/messages" if provider == "anthropic" else "/v1/chat/completions"
    return Request(number, "POST", path, path, {}, {}, body)


def _reply_body(provider, request, reply: Reply):
    if provider != "vertex" or reply.status != 200 or reply.json is not None:
        return json.loads(_body(request, reply))
    parts = [{"text": "Let me think.", "thought": True}, {"text": reply.text}]
    candidate = {"content": {"parts": parts}, "finishReason": reply.finish_reason or "STOP"}
    usage = dict(zip(("promptTokenCount", "candidatesTokenCount"), reply.usage or (), strict=False))
    model = reply.model or request.model
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}


def _error(status, message):
    return web.json_response({"error": {"message": message}}, status=status)


def _object_name(uri):
    return uri.removeprefix("gs://evals/")


def _rows(content):
    return [json.loads(line) for line in content.splitlines()]


def _jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()
