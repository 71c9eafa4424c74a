"""Vertex AI's batch prediction, which reads and writes JSON Lines in Cloud Storage."""

from collections.abc import AsyncIterator, Collection
from typing import IO, Any
from urllib.parse import quote

from calibrant.llm.batch.provider import (
    BatchProvider,
    Intent,
    Line,
    Sighting,
    Status,
    field,
    well_formed_replies,
)
from calibrant.llm.chat import ChatModel
from calibrant.llm.vertex_wire import location_url, model_path
from calibrant.net.transfer import Transfers

_LABEL = "calibrant_line"
_FINAL = ("SUCCEEDED", "PARTIALLY_SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")


class VertexBatches(BatchProvider):
    max_lines = 200_000
    max_bytes = 999_000_000

    def __init__(self, model: ChatModel, transfers: Transfers) -> None:
        super().__init__(model, transfers)
        place = model.spec.vertex
        assert place is not None
        self._bucket, _, folder = (place.bucket or "").removeprefix("gs://").partition("/")
        self._folder = folder.strip("/") or "calibrant"
        self._storage = place.storage_url.rstrip("/")
        self._objects = f"{self._storage}/storage/v1/b/{self._bucket}/o"
        self._jobs = f"{location_url(model.spec)}/batchPredictionJobs"

    def line(self, line_id: str, request: dict[str, Any]) -> dict[str, Any]:
        # A row has no id of its own, but comes back with its request, labels and all.
        return {"request": {**request, "labels": {**request.get("labels", {}), _LABEL: line_id}}}

    async def upload(self, tag: str, lines: IO[bytes]) -> str:
        name = f"{self._folder}/{tag}/requests.jsonl"
        with well_formed_replies():
            await self._request(
                "POST",
                f"{self._storage}/upload/storage/v1/b/{self._bucket}/o",
                lines,
                query={"uploadType": "media", "name": name},
                content_type="application/jsonl",
            )
        return f"gs://{self._bucket}/{name}"

    async def submit(self, intent: Intent, lines: IO[bytes]) -> str:
        output = f"gs://{self._bucket}/{self._output_folder(intent.tag)}"
        job = {
            "displayName": intent.tag,
            "model": model_path(self.model.spec),
            "inputConfig": {"instancesFormat": "jsonl", "gcsSource": {"uris": [intent.upload]}},
            "outputConfig": {
                "predictionsFormat": "jsonl",
                "gcsDestination": {"outputUriPrefix": output},
            },
        }
        return _job_id(await self._create(self._jobs, job, "name"))

    async def find(self, intent: Intent, taken: Collection[str]) -> Sighting:
        query = {"filter": f'display_name="{intent.tag}"'}
        with well_formed_replies():
            for job in await self._listed(self._jobs, "batchPredictionJobs", query):
                if job["displayName"] == intent.tag:
                    return Sighting(_job_id(job["name"]))
        return Sighting()

    async def poll(self, batch_id: str) -> Status:
        with well_formed_replies():
            job = await self._request("GET", f"{self._jobs}/{batch_id}")
            state = job["state"].removeprefix("JOB_STATE_")
            return Status(
                batch_id,
                state.lower(),
                state in _FINAL,
                int(field(job, "completionStats", "successfulCount") or 0),
                int(field(job, "completionStats", "failedCount") or 0),
                field(job, "error", "message"),
            )

    async def cancel(self, batch_id: str) -> None:
        with well_formed_replies():
            await self._request("POST", f"{self._jobs}/{batch_id}:cancel", {})

    async def results(self, tag: str, status: Status) -> AsyncIterator[Line]:
        """Reads the whole folder: a job that ended early leaves only its incremental files."""
        query = {"prefix": f"{self._output_folder(tag)}/"}
        with well_formed_replies():
            names = [each["name"] for each in await self._listed(self._objects, "items", query)]
        for name in (name for name in names if name.endswith(".jsonl")):
            url = f"{self._objects}/{quote(name, safe='')}"
            async for row in self._rows(url, {"alt": "media"}):
                line_id = str(field(row, "request", "labels", _LABEL))
                if row.get("response") and not row.get("status"):
                    yield Line(line_id, row["response"])
                else:
                    yield Line(line_id, None, str(row.get("status") or "") or None)

    async def _listed(self, url: str, name: str, query: dict[str, str]) -> list[Any]:
        items: list[Any] = []
        while True:
            page = await self._request("GET", url, query=query)
            items += page.get(name, ())
            if not page.get("nextPageToken"):
                return items
            query = query | {"pageToken": page["nextPageToken"]}

    def _output_folder(self, tag: str) -> str:
        return f"{self._folder}/{tag}/replies"


def _job_id(name: str) -> str:
    return quote(name.rpartition("/")[2], safe="")
