"""The one interface of a batch API, and what the providers share."""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from io import BytesIO
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any, ClassVar, NamedTuple

from pydantic import NonNegativeInt
from pydantic.dataclasses import dataclass

from calibrant.errors import CallError
from calibrant.llm.access import open_endpoint
from calibrant.llm.chat import ChatModel
from calibrant.llm.wire import MALFORMED
from calibrant.net.bodies import decode, encode
from calibrant.net.channel import MAX_REPLY_BYTES
from calibrant.net.endpoint import Endpoint
from calibrant.net.secrets import Redactor
from calibrant.net.transfer import GoneError, Transfers, UnconfirmedError

SEARCH_MARGIN = timedelta(hours=2)
"""How far a batch's creation may lie from its intent: a slow upload, and clocks that differ."""
_ID = re.compile(r"[!-~]{1,500}")


class Intent(NamedTuple):
    """What is known of a batch before it is submitted, and so all there is to find it by."""

    tag: str
    """Unique. The id of each of its lines starts with it."""
    line_count: int
    at: datetime
    upload: str | None = None


@dataclass(frozen=True)
class Status:
    """It checks its fields, and raises `ValueError` for a reply that makes no sense."""

    id: str
    state: str
    """In the provider's words."""
    is_final: bool
    succeeded_count: NonNegativeInt = 0
    failed_count: NonNegativeInt = 0
    problem: str | None = None
    files: tuple[str, ...] = ()
    """Where the provider says that its results are."""


class Sighting(NamedTuple):
    """What was found of a batch whose submission was never confirmed."""

    id: str | None = None
    is_undecided: bool = False
    """A batch exists that may be the one, and only its end will tell."""


class Line(NamedTuple):
    id: str
    reply: Any
    """In the model's wire format. None if the request was not served, and so not billed."""
    problem: str | None = None


class BatchProvider(ABC):
    """Its methods raise `CallError` or `RunStoppedError`, as a call does."""

    max_lines: ClassVar[int]
    max_bytes: ClassVar[int]
    """Of the lines together, with room left for what is wrapped around them."""

    def __init__(self, model: ChatModel, transfers: Transfers) -> None:
        self.model = model
        self._transfers = transfers

    @abstractmethod
    def line(self, line_id: str, request: dict[str, Any]) -> dict[str, Any]:
        """One request, as it stands in a batch."""

    async def upload(self, tag: str, lines: IO[bytes]) -> str | None:
        """Put the JSON Lines where `submit` will look for them. This costs nothing."""
        return None

    @abstractmethod
    async def submit(self, intent: Intent, lines: IO[bytes]) -> str:
        """Buy the batch, and give its id. Only after `UnconfirmedError` may a failed one exist."""

    @abstractmethod
    async def find(self, intent: Intent, taken: Collection[str]) -> Sighting:
        """Look for a batch whose submission was never confirmed. `taken` are known to be others."""

    @abstractmethod
    async def poll(self, batch_id: str) -> Status: ...

    @abstractmethod
    async def cancel(self, batch_id: str) -> None:
        """Only asks: the batch runs on until `poll` says that it is final."""

    @abstractmethod
    def results(self, tag: str, status: Status) -> AsyncIterator[Line]:
        """Of a batch in any final state, in any order. Lines may be missing or repeated."""

    async def _request(
        self,
        method: str,
        url: str,
        body: IO[bytes] | Mapping[str, Any] | None = None,
        *,
        query: Mapping[str, str] | None = None,
        content_type: str = "application/json",
        at_most_once: bool = False,
    ) -> Any:
        content = BytesIO(encode(body)) if isinstance(body, Mapping) else body
        endpoint = self._endpoint(method, url, content_type)
        with SpooledTemporaryFile(MAX_REPLY_BYTES) as reply:
            await self._transfers.send(
                endpoint, content, reply, query=query, at_most_once=at_most_once
            )
            # A longer one is cut short, and is then no JSON.
            return decode(Redactor(endpoint.secrets).body(reply.read(MAX_REPLY_BYTES)) or b"{}")

    async def _create(self, url: str, body: IO[bytes] | Mapping[str, Any], id_field: str) -> str:
        try:
            return id_in(await self._request("POST", url, body, at_most_once=True), id_field)
        except MALFORMED:
            raise UnconfirmedError("The provider did not say which batch it made.") from None

    async def _rows(self, url: str, query: Mapping[str, str] | None = None) -> AsyncGenerator[Any]:
        """The objects in a JSON Lines file. One that is no longer kept has none."""
        endpoint = self._endpoint("GET", url)
        redactor = Redactor(endpoint.secrets)
        with TemporaryFile() as file:
            try:
                await self._transfers.send(endpoint, None, file, query=query)
            except GoneError:
                return
            for text in file:
                try:
                    row = decode(redactor.body(text))
                except ValueError:
                    continue
                if isinstance(row, dict):
                    yield row

    def _endpoint(self, method: str, url: str, content_type: str = "application/json") -> Endpoint:
        """Made for each request, since a token may lapse while a batch runs."""
        endpoint = open_endpoint(self.model.spec, url, self.model.wire.headers)
        endpoint.method = method
        endpoint.headers["Content-Type"] = content_type
        return endpoint


@contextmanager
def well_formed_replies() -> Iterator[None]:
    try:
        yield
    except MALFORMED:
        raise CallError("The reply was not that of a batch API.") from None


@contextmanager
def spooled(parts: Iterable[bytes]) -> Iterator[IO[bytes]]:
    with TemporaryFile() as file:
        file.writelines(parts)
        yield file


def id_in(reply: Any, name: str) -> str:
    """Raises one of `MALFORMED` for what cannot be an id, which would lose the batch if kept."""
    found = reply[name]
    if not (isinstance(found, str) and _ID.fullmatch(found)):
        raise ValueError(name)
    return found


def field(row: Any, *path: str) -> Any:
    """The value at a path of keys; None where the row has another shape."""
    for name in path:
        row = row.get(name) if isinstance(row, dict) else None
    return row
