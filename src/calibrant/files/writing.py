"""Writing users' files, so that a crash or a full disk leaves none half written."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from calibrant.domain.disk import no_room
from calibrant.errors import CalibrantError, InputError

_DRAFT_ENDING = ".partial"


def write_whole(files: Mapping[Path, Iterable[str]]) -> None:
    """Each is drafted beside its place, and none is put there until all are whole."""
    drafts: dict[Path, Path] = {}
    path = None
    try:
        for path, chunks in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists() and not path.is_file():  # Such as /dev/stdout.
                _write(path, chunks)
                continue
            place = path.resolve()
            draft = drafts[place] = place.with_name(f".{place.name}.{os.getpid()}{_DRAFT_ENDING}")
            _write(draft, chunks)
            if place.exists():
                shutil.copymode(place, draft)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def is_draft(path: Path) -> bool:
    """Whether it is what a process that was killed had begun to write."""
    return path.name.startswith(".") and path.name.endswith(_DRAFT_ENDING)


def unwritable(path: Path | None, error: OSError) -> CalibrantError:
    return no_room(error, path) or InputError(
        f"{path} cannot be written: {error.strerror}. Check the path."
    )


def _write(path: Path, chunks: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chunks)
