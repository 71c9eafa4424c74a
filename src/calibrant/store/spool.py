"""Records set aside in a temporary file, to be checked and stored without filling memory."""

import hashlib
import weakref
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

from calibrant.domain.record import Record

Kind = TypeVar("Kind", bound=Record)


def body_of(record: Record) -> str:
    return record.model_dump_json(exclude_defaults=True)


def digest_of(bodies: Iterable[str]) -> str:
    """That which a spool of these would have."""
    running = hashlib.sha256()
    for body in bodies:
        running.update(_line(body))
    return running.hexdigest()


def _line(body: str) -> bytes:
    return body.encode() + b"\n"


class Spool(Generic[Kind]):
    """Filled first, then read any number of times, one pass at a time."""

    def __init__(self, kind: type[Kind], records: Iterable[Kind] = ()) -> None:
        self._kind = kind
        self._file = SpooledTemporaryFile(max_size=1 << 20)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._hash = hashlib.sha256()
        self._count = 0
        for record in records:
            self.add(record)

    def add(self, record: Kind) -> None:
        line = _line(body_of(record))
        self._file.write(line)
        self._hash.update(line)
        self._count += 1

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def bodies(self) -> Iterator[str]:
        # As a generator this holds on to the spool, whose file is closed when nothing does.
        self._file.seek(0)
        for line in self._file:
            yield line[:-1].decode()

    def __iter__(self) -> Iterator[Kind]:
        return map(self._kind.model_validate_json, self.bodies())

    def __len__(self) -> int:
        return self._count
