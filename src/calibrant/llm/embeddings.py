"""Texts as vectors, each computed once and then kept on the shelf."""

import asyncio
import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from calibrant.domain.model import ModelSpec, Price
from calibrant.domain.progress import Progress
from calibrant.domain.record import digest
from calibrant.errors import CalibrantError, RunStoppedError
from calibrant.llm.prices import price_of
from calibrant.llm.shelf import MemoryShelf, Shelf
from calibrant.llm.usage import Forecast

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

_STORED_AS = "<f4"
_KEYS_PER_READ = 500
# Endpoints refuse an empty text.
_IN_PLACE_OF_BLANK = "."


class Embedder(ABC):
    """An embedding model, wherever it runs. A subclass computes one batch."""

    batches_in_flight: ClassVar[int] = 1
    most_bytes: ClassVar[int] = 250_000
    """In one batch. A token is at least a byte, and OpenAI takes 300,000 in a request."""

    def __init__(self, spec: ModelSpec, shelf: Shelf | None, most_texts: int) -> None:
        self.spec = spec
        self.name = spec.model
        self._most_texts = most_texts
        self._shelf = MemoryShelf() if shelf is None else shelf
        self._being_embedded: dict[str, asyncio.Event] = {}

    @cached_property
    def price(self) -> Price | None:
        return price_of(self.spec, input_only=True)

    async def embed(self, texts: Sequence[str], *, progress: Progress | None = None) -> "Vectors":
        """A row of length 1 for each text. In the end, `progress.done` has grown by as many."""
        keys = self._keys_of(texts)
        # Repeats of a test ask for the same question at the same moment.
        while busy := next(filter(None, map(self._being_embedded.get, keys)), None):
            await busy.wait()
        missing = self._missing(keys, texts)
        uses = Counter(key for key in keys if key in missing)
        progress = progress or Progress(self.name, len(texts))
        progress.done += len(keys) - uses.total()
        finished = asyncio.Event()
        self._being_embedded |= dict.fromkeys(missing, finished)
        try:
            await self._embed_missing(missing, uses, progress)
        finally:
            for key in missing:
                del self._being_embedded[key]
            finished.set()
        return self._rows(keys)

    def forecast(self, texts: Iterable[str]) -> Forecast:
        """Of all that `embed` would have to compute, in sum."""
        listed = list(texts)
        missing = self._missing(self._keys_of(listed), listed)
        batches = [self._forecast([missing[key] for key in keys]) for keys in self._cut(missing)]
        seconds = sum(batch.seconds for batch in batches)
        seconds /= max(1, min(len(batches), self.batches_in_flight))
        if batches and self.price is None:
            return Forecast(None, None, seconds, 0)
        cost = sum(batch.cost_usd or 0.0 for batch in batches)
        return Forecast(cost, sum(batch.max_cost_usd or 0.0 for batch in batches), seconds, 0)

    @abstractmethod
    def _identity(self) -> Any:
        """Plain data that differs wherever the same text could get another vector."""

    @abstractmethod
    async def _compute(self, texts: list[str], progress: Progress) -> "Vectors":
        """A row for each text, of any length but 0. Adds what it costs to `progress`."""

    @abstractmethod
    def _forecast(self, texts: list[str]) -> Forecast:
        """Of one batch."""

    def _is_mended_by_halving(self, error: CalibrantError, count: int) -> bool:
        """Whether smaller batches may succeed where one of `count` texts has failed."""
        return False

    @cached_property
    def _key_prefix(self) -> str:
        return f"embedding:{digest(self._identity())}:"

    def _keys_of(self, texts: Sequence[str]) -> list[str]:
        return [self._key_prefix + fingerprint(text) for text in texts]

    def _missing(self, keys: list[str], texts: Sequence[str]) -> dict[str, str]:
        shelved = {key for _, found in self._read(keys) for key in found}
        return {
            key: text if text.strip() else _IN_PLACE_OF_BLANK
            for key, text in zip(keys, texts, strict=True)
            if key not in shelved
        }

    def _read(self, keys: list[str]) -> Iterator[tuple[int, dict[str, bytes]]]:
        """A slice at a time, so that a large corpus is never in memory twice."""
        for start in range(0, len(keys), _KEYS_PER_READ):
            yield start, self._shelf.get_many(set(keys[start : start + _KEYS_PER_READ]))

    def _cut(self, texts: dict[str, str]) -> Iterator[list[str]]:
        """The keys of each batch. Texts of like length go together, to spare a model padding."""
        batch: list[str] = []
        batch_bytes = 0
        for key in sorted(texts, key=lambda key: len(texts[key]), reverse=True):
            size = len(texts[key].encode(errors="replace"))
            if batch and (len(batch) >= self._most_texts or batch_bytes + size > self.most_bytes):
                yield batch
                batch, batch_bytes = [], 0
            batch.append(key)
            batch_bytes += size
        if batch:
            yield batch

    async def _embed_missing(
        self, texts: dict[str, str], uses: Counter[str], progress: Progress
    ) -> None:
        batches = self._cut(texts)
        failures: list[Exception] = []

        async def embed_batch(keys: list[str]) -> None:
            try:
                rows = await self._compute([texts[key] for key in keys], progress)
            except CalibrantError as error:
                if len(keys) == 1 or not self._is_mended_by_halving(error, len(keys)):
                    raise
                await embed_batch(keys[len(keys) // 2 :])
                await embed_batch(keys[: len(keys) // 2])
                return
            self._shelf.put_many(dict(zip(keys, _as_stored(rows), strict=True)))
            progress.done += sum(uses[key] for key in keys)

        async def work() -> None:
            # A failure starts no further batch, but cancels none: those in flight are paid for.
            try:
                while not failures and (keys := next(batches, None)):
                    await embed_batch(keys)
            except Exception as failure:
                failures.append(failure)

        async with asyncio.TaskGroup() as workers:
            for _ in range(min(self.batches_in_flight, len(texts))):
                workers.create_task(work())
        if failures:
            raise next((f for f in failures if isinstance(f, RunStoppedError)), failures[0])

    def _rows(self, keys: list[str]) -> "Vectors":
        import numpy as np

        rows = np.empty((0, 0), np.float32)
        for start, found in self._read(keys):
            for at, key in enumerate(keys[start : start + _KEYS_PER_READ], start):
                row = np.frombuffer(found[key], _STORED_AS)
                if at == 0:
                    rows = np.empty((len(keys), len(row)), np.float32)
                if len(row) != rows.shape[1]:
                    raise RunStoppedError(
                        f"The model {self.name} has given vectors of both {rows.shape[1]} and "
                        f"{len(row)} numbers, so another model has taken its name. "
                        "Serve the new one under a name of its own."
                    )
                rows[at] = row
        return rows


def fingerprint(text: str) -> str:
    """How the key of a text's vector ends, whichever model made it."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _as_stored(rows: "Vectors") -> list[bytes]:
    import numpy as np

    unit = rows / np.linalg.norm(rows.astype(np.float64), axis=1, keepdims=True)
    return [row.tobytes() for row in unit.astype(_STORED_AS)]
