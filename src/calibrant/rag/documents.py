"""Reading a folder of documents."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from calibrant.domain.index import SkippedFile
from calibrant.domain.progress import Listener, Progress
from calibrant.domain.record import well_formed
from calibrant.errors import InputError
from calibrant.files.limits import MEGABYTE
from calibrant.llm.shelf import Shelf
from calibrant.rag import extraction
from calibrant.rag.extraction import EXTRACTORS, Extracted, Extractor, UnreadableError

_KINDS = "Markdown, text, HTML, PDF or docx"
_UNSUPPORTED = f"it is not {_KINDS}"
_MOST_NAMED = 10
# Raise this when an extractor's output changes, or the cache goes on giving the old text.
_EXTRACTION_VERSION = 3


@dataclass
class Documents:
    texts: dict[str, str] = field(default_factory=dict)
    """By `doc`: the path from the folder, with forward slashes. Sorted."""
    skipped: list[SkippedFile] = field(default_factory=list)


def read_documents(path: Path, listener: Listener, cache: Shelf | None = None) -> Documents:
    """The documents in a folder and its subfolders, or the one that `path` names."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.", field="documents")
    files = sorted(_walk(path) if path.is_dir() else [(path.name, path)])
    documents = Documents()
    omissions: dict[str, str] = {}
    progress = Progress("Reading documents", len(files))
    with listener.watch([progress]):
        for name, file in files:
            doc = well_formed(name)
            try:
                documents.texts[doc], omissions[doc] = _read(file, cache)
            except UnreadableError as error:
                documents.skipped.append(SkippedFile(doc=doc, reason=error.message))
            progress.done += 1
    folder = path if path.is_dir() else path.parent
    remarks = [*_on_skipped(folder, documents.skipped), *_on_omissions(folder, omissions)]
    if not documents.texts:
        opening = f"{path} holds no readable document. Give it {_KINDS} files."
        raise InputError("\n".join([opening, *remarks]), field="documents")
    for remark in remarks:
        listener.notice(remark)
    return documents


def read_upload(name: str, content: bytes, *, is_text: bool) -> Extracted:
    """The text of a document that is in no folder. Text needs no ending to its name."""
    extract = EXTRACTORS.get(PurePosixPath(name).suffix.lower())
    if is_text and extract is not extraction.html_text:
        extract = extraction.plain_text
    if extract is None:
        raise UnreadableError(_UNSUPPORTED)
    return _with_text(extract, content, None)


def _walk(root: Path) -> Iterator[tuple[str, Path]]:
    """Each file's name from the root, and its path. A folder that cannot be listed comes too."""
    visited: set[Path] = set()
    folders = [root]
    links: list[Path] = []
    # Links come last, so that a folder with two names goes by its own.
    while folders or links:
        folder = (folders or links).pop()
        if (real := folder.resolve()) in visited or (
            visited and root.resolve().is_relative_to(real)
        ):
            continue
        visited.add(real)
        try:
            entries = sorted(folder.iterdir())
        except OSError:
            entries = []
            yield folder.relative_to(root).as_posix(), folder
        for entry in entries:
            # Word keeps a lock file, ~$name.docx, beside an open document.
            if entry.name.startswith((".", "~$")):
                continue
            if entry.is_dir():
                (links if entry.is_symlink() else folders).append(entry)
            else:
                yield entry.relative_to(root).as_posix(), entry


def _read(file: Path, cache: Shelf | None) -> Extracted:
    if file.is_dir():
        raise UnreadableError("the folder cannot be listed; check its permissions")
    extract = EXTRACTORS.get(file.suffix.lower())
    if extract is None:
        raise UnreadableError(_UNSUPPORTED)
    return _with_text(extract, _content(file), cache)


def _with_text(extract: Extractor, content: bytes, cache: Shelf | None) -> Extracted:
    if content and (extracted := _extracted(extract, content, cache)).text.strip():
        return extracted
    raise UnreadableError("it holds no text")


def _content(file: Path) -> bytes:
    try:
        if not file.is_file():
            raise UnreadableError("it is a broken link, or not a regular file")
        if (size := file.stat().st_size) > extraction.MAX_FILE_BYTES:
            raise UnreadableError(
                f"it is {size / MEGABYTE:,.0f} MB, over the limit of "
                f"{extraction.MAX_FILE_BYTES / MEGABYTE:,.0f} MB; split it"
            )
        return file.read_bytes()
    except OSError as error:
        raise UnreadableError(f"it cannot be read ({error.strerror or error})") from None


def _extracted(extract: Extractor, content: bytes, cache: Shelf | None) -> Extracted:
    if extract is extraction.plain_text:
        return extract(content)
    key = f"{extract.__name__}/{_EXTRACTION_VERSION}/{hashlib.sha256(content).hexdigest()[:32]}"
    if cache is not None and (kept := cache.get_many([key])):
        text, _, omission = kept[key].decode().partition("\0")
        return Extracted(text, omission)
    try:
        extracted = extract(content)
    except (UnreadableError, ImportError):
        raise
    except Exception as error:  # Parsers raise errors of every kind on a damaged file.
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise UnreadableError(f"it is corrupt, or not what its name says ({cause})") from None
    if cache is not None:
        cache.put_many({key: "\0".join(extracted).encode()})
    return extracted


def _on_omissions(folder: Path, omissions: dict[str, str]) -> Iterator[str]:
    partial = [doc for doc, omission in omissions.items() if omission]
    for doc in partial[:_MOST_NAMED]:
        yield f"{folder / doc} is read in part: {omissions[doc]}."
    if len(partial) > _MOST_NAMED:
        yield f"{len(partial) - _MOST_NAMED:,} more in {folder} are read in part."


def _on_skipped(folder: Path, skipped: list[SkippedFile]) -> Iterator[str]:
    faulty = [each for each in skipped if each.reason != _UNSUPPORTED]
    for each in faulty[:_MOST_NAMED]:
        yield f"Skipped {folder / each.doc}: {each.reason}."
    if len(faulty) > _MOST_NAMED:
        yield f"Skipped {len(faulty) - _MOST_NAMED:,} more in {folder} that cannot be read."
    kinds = Counter(
        Path(each.doc).suffix.lower() or "without a suffix"
        for each in skipped
        if each.reason == _UNSUPPORTED
    )
    if kinds:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common(_MOST_NAMED))
        yield f"Skipped what is not {_KINDS} in {folder}: {counts}."
