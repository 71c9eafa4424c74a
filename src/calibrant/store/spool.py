"""Records set aside in a temporary file, to be checked and stored without filling memory."""

import hashlib
import weakref
from collections.abc import Iterable, Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

from calibrant.domain.record import Record

Kind = TypeVar("Kind", bound=Record)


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
        self.add_body(record.model_dump_json(exclude_defaults=True))

    def add_body(self, body: str) -> None:
        """One that `bodies` once gave, and that so needs no checking."""
        line = body.encode() + b"\n"
        self._file.write(line)
        self._hash.update(line)
        self._count += 1

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def digest_of_first(self, count: int) -> str:
        self._file.seek(0)
        running = hashlib.sha256()
        for line in islice(self._file, count):
            running.update(line)
        return running.hexdigest()

    def bodies(self) -> Iterator[str]:
        # As a generator this holds on to the spool, whose file is closed when nothing does.
        self._file.seek(0)
        for line in self._file:
            yield line[:-1].decode()

    def __iter__(self) -> Iterator[Kind]:
        return map(self._kind.model_validate_json, self.bodies())

    def __len__(self) -> int:
        return self._count
