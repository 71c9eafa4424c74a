"""OpenAI's Batch API: a file of requests in, a file of replies and a file of errors out."""

import secrets
from collections.abc import AsyncIterator, Collection
from itertools import chain
from typing import IO, Any
from urllib.parse import quote, urlsplit

from calibrant.llm.batch.provider import (
    SEARCH_MARGIN,
    BatchProvider,
    Intent,
    Line,
    Sighting,
    Status,
    field,
    id_in,
    spooled,
    well_formed_replies,
)

_CHAT = "/v1/chat/completions"
_FINAL = ("completed", "failed", "expired", "cancelled")


class OpenAIBatches(BatchProvider):
    max_lines = 50_000
    max_bytes = 199_000_000

    def line(self, line_id: str, request: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": line_id, "method": "POST", "url": _CHAT, "body": request}

    async def upload(self, tag: str, lines: IO[bytes]) -> str:
        boundary = secrets.token_hex(16)
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = (
            f'{part}"purpose"\r\n\r\nbatch\r\n'
            f'{part}"file"; filename="{tag}.jsonl"\r\nContent-Type: application/jsonl\r\n\r\n'
        )
        lines.seek(0)
        parts = chain([head.encode()], lines, [f"\r\n--{boundary}--\r\n".encode()])
        with spooled(parts) as form, well_formed_replies():
            kind = f"multipart/form-data; boundary={boundary}"
            file = await self._request("POST", self._url("files"), form, content_type=kind)
            return id_in(file, "id")

    async def submit(self, intent: Intent, lines: IO[bytes]) -> str:
        order = {
            "input_file_id": intent.upload,
            "endpoint": _CHAT,
            "completion_window": "24h",
            "metadata": {"calibrant": intent.tag},
        }
        return await self._create(self._url("batches"), order, "id")

    async def find(self, intent: Intent, taken: Collection[str]) -> Sighting:
        """By its input file, which serves no other batch. Not every server keeps metadata."""
        earliest, query = (intent.at - SEARCH_MARGIN).timestamp(), {"limit": "100"}
        with well_formed_replies():
            while True:
                page = await self._request("GET", self._url("batches"), query=query)
                batches = page["data"]
                for batch in batches:
                    if batch["input_file_id"] == intent.upload:
                        return Sighting(id_in(batch, "id"))
                # OpenAI lists the newest first. A server that does not is read to the end.
                is_past = batches and batches[-1]["created_at"] < min(
                    earliest, batches[0]["created_at"]
                )
                if is_past or not (batches and page.get("has_more")):
                    return Sighting()
                query["after"] = batches[-1]["id"]

    async def poll(self, batch_id: str) -> Status:
        with well_formed_replies():
            batch = await self._request("GET", self._url("batches", batch_id))
            errors = field(batch, "errors", "data") or [None]
            return Status(
                batch_id,
                batch["status"],
                batch["status"] in _FINAL,
                int(field(batch, "request_counts", "completed") or 0),
                int(field(batch, "request_counts", "failed") or 0),
                field(errors[0], "message"),
                tuple(filter(None, (batch.get("output_file_id"), batch.get("error_file_id")))),
            )

    async def cancel(self, batch_id: str) -> None:
        with well_formed_replies():
            await self._request("POST", self._url("batches", batch_id, "cancel"))

    async def results(self, tag: str, status: Status) -> AsyncIterator[Line]:
        for file_id in status.files:
            async for row in self._rows(self._url("files", file_id, "content")):
                body = field(row, "response", "body")
                if field(row, "response", "status_code") == 200:
                    yield Line(str(row.get("custom_id")), body or {})
                else:
                    problem = field(row, "error", "message") or field(body, "error", "message")
                    yield Line(str(row.get("custom_id")), None, problem)

    def _url(self, *steps: str) -> str:
        chat = urlsplit(self.model.wire.url)
        path = "/".join(quote(step, safe="") for step in steps)
        return chat._replace(path=chat.path.removesuffix("chat/completions") + path).geturl()
