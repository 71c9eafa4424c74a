"""Anthropic's Message Batches: all the requests in one body, and one file of results."""

from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterator
from contextlib import aclosing
from datetime import datetime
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

_COUNTS = ("processing", "succeeded", "errored", "canceled", "expired")


class AnthropicBatches(BatchProvider):
    max_lines = 100_000
    max_bytes = 255_000_000

    def line(self, line_id: str, request: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": line_id, "params": request}

    async def submit(self, intent: Intent, lines: IO[bytes]) -> str:
        with spooled(_as_one_object(lines)) as body:
            return await self._create(self._url(), body, "id")

    async def find(self, intent: Intent, taken: Collection[str]) -> Sighting:
        """A batch carries no tag, and shows its lines' ids only once it has ended.

        So any batch of the right size and age may be the one, and is waited for.
        """
        is_undecided = False
        with well_formed_replies():
            for batch in await self._created_around(intent.at):
                size = sum(batch["request_counts"].get(name, 0) for name in _COUNTS)
                if batch["id"] in taken or size != intent.line_count:
                    continue
                if batch["processing_status"] != "ended":
                    is_undecided = True
                elif await self._has_tag(id_in(batch, "id"), intent.tag):
                    return Sighting(batch["id"])
        return Sighting(is_undecided=is_undecided)

    async def poll(self, batch_id: str) -> Status:
        with well_formed_replies():
            batch = await self._request("GET", self._url(batch_id))
            state, counts = batch["processing_status"], batch["request_counts"]
            failed_count = counts["errored"] + counts["canceled"] + counts["expired"]
            return Status(batch_id, state, state == "ended", counts["succeeded"], failed_count)

    async def cancel(self, batch_id: str) -> None:
        with well_formed_replies():
            await self._request("POST", self._url(batch_id, "cancel"))

    def results(self, tag: str, status: Status) -> AsyncIterator[Line]:
        return self._lines(status.id)

    async def _lines(self, batch_id: str) -> AsyncGenerator[Line]:
        # Not from `results_url`: the key goes only to the address that it was given for.
        async with aclosing(self._rows(self._url(batch_id, "results"))) as rows:
            async for row in rows:
                line_id, kind = str(row.get("custom_id")), field(row, "result", "type")
                if kind == "succeeded":
                    yield Line(line_id, field(row, "result", "message") or {})
                else:
                    problem = field(row, "result", "error", "error", "message")
                    yield Line(line_id, None, problem or kind)

    async def _has_tag(self, batch_id: str, tag: str) -> bool:
        async with aclosing(self._lines(batch_id)) as lines:
            first = await anext(lines, None)
        return first is not None and first.id.startswith(tag)

    async def _created_around(self, moment: datetime) -> list[Any]:
        found: list[Any] = []
        query = {"limit": "100"}
        while True:
            page = await self._request("GET", self._url(), query=query)
            for batch in page["data"]:  # The newest come first.
                delay = datetime.fromisoformat(batch["created_at"]) - moment
                if delay < -SEARCH_MARGIN:
                    return found
                if delay <= SEARCH_MARGIN:
                    found.append(batch)
            if not (page["data"] and page.get("has_more")):
                return found
            query["after_id"] = page["data"][-1]["id"]

    def _url(self, *steps: str) -> str:
        messages = urlsplit(self.model.wire.url)
        path = "/".join([messages.path, "batches", *(quote(step, safe="") for step in steps)])
        return messages._replace(path=path).geturl()


def _as_one_object(lines: IO[bytes]) -> Iterator[bytes]:
    lines.seek(0)
    yield b'{"requests":['
    for number, line in enumerate(lines):
        yield b"," + line.rstrip() if number else line.rstrip()
    yield b"]}"
