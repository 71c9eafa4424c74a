"""A bundle to be checked, wherever it lies. Nothing in one is trusted."""

import os
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from pydantic import ValidationError

from calibrant.errors import InputError
from calibrant.features.trust.manifest import ARCHIVE_FILE, MANIFEST_FILE, stays_inside
from calibrant.net.download import download

GIGABYTE = 1 << 30
LARGEST_ARCHIVE = 4 * GIGABYTE
LARGEST_BUNDLE = 40 * GIGABYTE
MOST_FILES = 1000
LARGEST_JSON = 64 << 20
"""In bytes: of the manifest, of the results file, and of one sample."""

_CHUNK_BYTES = 1 << 20
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""The others unpack with no bound on memory."""


class UnreadableError(Exception):
    """Why a bundle, or one of its files, cannot be read."""


@dataclass(frozen=True)
class Bundle:
    names: list[str]
    read: Callable[[str], Iterator[bytes]]
    problems: list[str] = field(default_factory=list)
    """What is there but is no plain file. It is not among `names`, and is never opened."""


@contextmanager
def open_bundle(place: str) -> Iterator[Bundle]:
    """A folder, a zip file, or the URL of a public page."""
    with ExitStack() as stack:
        if place.lower().startswith(("http://", "https://")):
            file = stack.enter_context(TemporaryFile())
            download(_archive_url(place), file, LARGEST_ARCHIVE)
            yield _in_archive(stack, file)
        elif (path := Path(place)).is_dir():
            yield _in_folder(path)
        elif path.is_file() and path.suffix.lower() == ".zip":
            yield _in_archive(stack, stack.enter_context(path.open("rb")))
        else:
            raise InputError(
                f"{place} is no bundle. Give a TrustRun's folder, its {ARCHIVE_FILE}, or its URL.",
                field="bundle",
            )


def whole_document(chunks: Iterable[bytes]) -> bytes:
    text = bytearray()
    for chunk in chunks:
        text += chunk
        _require_small(text)
    return bytes(text)


def lines_of(chunks: Iterable[bytes]) -> Iterator[bytearray]:
    rest = bytearray()
    for chunk in chunks:
        rest += chunk
        if b"\n" in chunk:
            *lines, rest = rest.split(b"\n")
            yield from lines
        _require_small(rest)
    if rest:
        yield rest


def _require_small(text: bytearray) -> None:
    if len(text) > LARGEST_JSON:
        raise UnreadableError(f"it holds a JSON document of over {LARGEST_JSON >> 20} MB")


def first_fault(error: ValidationError) -> str:
    fault = error.errors(include_input=False)[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"]))[:200], fault["msg"]]))


def _archive_url(url: str) -> str:
    url = url.partition("#")[0].partition("?")[0].rstrip("/")
    if url.endswith(".zip"):
        return url
    return f"{url.rpartition('/')[0] if url.endswith('.html') else url}/{ARCHIVE_FILE}"


def _in_folder(folder: Path) -> Bundle:
    bundle = Bundle([], lambda name: _chunks(lambda: (folder / name).open("rb")))

    def unlisted(error: OSError) -> None:
        raise UnreadableError(f"The folder {error.filename} cannot be read: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=unlisted):
        for path in (Path(parent, each) for each in sorted(folders + files)):
            name, mode = path.relative_to(folder).as_posix(), path.lstat().st_mode
            if stat.S_ISREG(mode):
                bundle.names.append(name)
            elif not stat.S_ISDIR(mode):
                bundle.problems.append(_not_plain(name))
        _require_few(len(bundle.names) + len(bundle.problems))
    return bundle


def _in_archive(stack: ExitStack, file: IO[bytes]) -> Bundle:
    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise UnreadableError("It is not a zip file, or is cut short.") from None
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
    _require_few(len(entries))
    if sum(entry.file_size for entry in entries) > LARGEST_BUNDLE:
        raise UnreadableError(f"It unpacks to over {LARGEST_BUNDLE // GIGABYTE} GB.")
    if any(entry.compress_type not in _PACKINGS for entry in entries):
        raise UnreadableError("It is packed in an unusual way. Unpack it, and give its folder.")
    top = _wrapping_folder([entry.filename for entry in entries])
    bundle = Bundle([], lambda name: _chunks(lambda: archive.open(top + name)))
    for entry in entries:
        if stat.S_ISLNK(entry.external_attr >> 16):
            bundle.problems.append(_not_plain(entry.filename))
        else:
            bundle.names.append(entry.filename.removeprefix(top))
    for name, count in Counter(bundle.names).items():
        if count > 1:
            bundle.problems.append(f"The archive holds {count} files called {name!r}.")
    return bundle


def _wrapping_folder(names: list[str]) -> str:
    """Zipping a bundle's folder puts all its files under that folder's name."""
    top = names[0].partition("/")[0] + "/" if names else ""
    is_wrapped = top + MANIFEST_FILE in names and all(name.startswith(top) for name in names)
    return top if is_wrapped and stays_inside(top + MANIFEST_FILE) else ""


def _chunks(opened: Callable[[], IO[bytes]]) -> Iterator[bytes]:
    try:
        with opened() as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise UnreadableError(f"it cannot be read ({error})") from None


def _not_plain(name: str) -> str:
    return f"{name!r} is a link or a device, which could point outside the bundle's folder."


def _require_few(count: int) -> None:
    if count > MOST_FILES:
        raise UnreadableError(f"It holds over {MOST_FILES:,} files, and a bundle has a handful.")
