"""An index: the chunks of some documents, as they were when it was built."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from calibrant.domain.case import Span
from calibrant.domain.record import digest, text_digest
from calibrant.errors import StoreError
from calibrant.llm.shelf import Shelf
from calibrant.rag.edits import Piece

_Item = TypeVar("_Item")
_DOCUMENTS_PER_BATCH = 200
_DOCUMENTS_PER_FETCH = 32


class Entry(NamedTuple):
    """One document of an index's manifest."""

    doc: str
    text_digest: str
    pieces_digest: str
    """Of all that decides its chunks: the text, the chunk settings and the edits."""

    @property
    def text_key(self) -> str:
        return f"text:{self.text_digest}"

    @property
    def pieces_key(self) -> str:
        return f"chunks:{self.pieces_digest}"


class Chunk(NamedTuple):
    index_id: str
    doc: str
    span: Span
    text: str
    headings: str
    is_patched: bool

    @property
    def id(self) -> str:
        """The same in every index that holds this chunk."""
        place = f"{self.doc}#{self.span[0]}-{self.span[1]}"
        return f"{place}~{text_digest(self.text)[:8]}" if self.is_patched else place


class Index:
    """Holds every chunk's place in memory, and fetches a document's text when it is needed."""

    def __init__(self, index_id: str, entries: Sequence[Entry], archive: Shelf) -> None:
        self.id = index_id
        self._archive = archive
        self.documents: list[tuple[Entry, list[Piece]]] = []
        for batch in batches(entries):
            stored = fetch(archive, [entry.pieces_key for entry in batch])
            self.documents += zip(batch, map(decode_pieces, stored), strict=True)
        self._places = [
            (at, piece) for at, (_, pieces) in enumerate(self.documents) for piece in pieces
        ]
        self._fetched: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: int) -> Chunk:
        at, piece = self._places[number]
        # A trip to the shelf costs more than a search, so each brings some neighbours too.
        first = at - at % _DOCUMENTS_PER_FETCH
        if first not in self._fetched:
            block = self.documents[first : first + _DOCUMENTS_PER_FETCH]
            self._fetched[first] = self.texts([entry for entry, _ in block])
        return self._chunk(self.documents[at][0], piece, self._fetched[first][at - first])

    def __iter__(self) -> Iterator[Chunk]:
        for batch in batches(self.documents):
            texts = self.texts([entry for entry, _ in batch])
            for (entry, pieces), text in zip(batch, texts, strict=True):
                yield from (self._chunk(entry, piece, text) for piece in pieces)

    def outline(self, number: int) -> Chunk:
        """A chunk without its text, unless it is patched. This reads nothing."""
        at, piece = self._places[number]
        return self._chunk(self.documents[at][0], piece, "")

    def texts(self, entries: Sequence[Entry]) -> list[str]:
        return [text.decode() for text in fetch(self._archive, [each.text_key for each in entries])]

    def _chunk(self, entry: Entry, piece: Piece, document: str) -> Chunk:
        span, is_patched = (piece.start, piece.end), piece.patched_text is not None
        return Chunk(self.id, entry.doc, span, piece.text_in(document), piece.headings, is_patched)


def group_id(index_ids: Sequence[str]) -> str:
    """The name of indexes that are searched together, whatever their order."""
    return f"grp_{digest(sorted(set(index_ids)))}"


def encode_pieces(pieces: list[Piece]) -> bytes:
    return json.dumps(pieces, ensure_ascii=False, separators=(",", ":")).encode()


def decode_pieces(stored: bytes) -> list[Piece]:
    return [Piece(*fields) for fields in json.loads(stored)]


def batches(items: Sequence[_Item]) -> Iterator[list[_Item]]:
    """As many documents as go to a shelf, or come from it, at once."""
    rest = iter(items)
    while batch := list(islice(rest, _DOCUMENTS_PER_BATCH)):
        yield batch


def fetch(archive: Shelf, keys: list[str]) -> list[bytes]:
    found = archive.get_many(set(keys))
    if lost := [key for key in keys if key not in found]:
        raise StoreError(
            f"The store has lost a part of an index ({lost[0]}). Restore it from a backup."
        )
    return [found[key] for key in keys]
