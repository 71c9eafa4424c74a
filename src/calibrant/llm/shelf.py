"""Where bulky things are kept: documents' text, indexes' manifests, embeddings."""

from collections.abc import Collection, Mapping
from typing import Protocol


class Shelf(Protocol):
    """Bytes by key. A key names its content, so what it holds never changes."""

    def get_many(self, keys: Collection[str]) -> dict[str, bytes]:
        """Those of the keys that are there."""

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        """Stored for good by the time it returns."""


class MemoryShelf:
    """For work that is not to outlast its process."""

    def __init__(self) -> None:
        self.entries: dict[str, bytes] = {}

    def get_many(self, keys: Collection[str]) -> dict[str, bytes]:
        return {key: self.entries[key] for key in keys if key in self.entries}

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        self.entries.update(entries)
