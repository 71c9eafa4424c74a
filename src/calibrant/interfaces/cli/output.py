"""Documents to standard output or a file, and remarks to standard error."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from calibrant.errors import InputError
from calibrant.features.reports.formats.text import visible
from calibrant.files.writing import unwritable, write_whole

_REPORT_FORMATS = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".csv": "csv",
    ".json": "json",
    ".xml": "junit",
}
_REPORT_OPENINGS = {".csv": b'"system","test_id","repeat",', ".json": b"calibrant-report/"}


def tell(message: str) -> None:
    print(visible(message), file=sys.stderr, flush=True)


def say(message: str) -> None:
    print(visible(message))


def print_json(value: Any) -> None:
    print_document([json_text(value, indent=2), "\n"])


def json_text(value: Any, indent: int | None = None) -> str:
    # ASCII reads the same in every locale, and holds nothing that a terminal would act on.
    return to_json(value, indent=indent, ensure_ascii=True, inf_nan_mode="null").decode()


def print_document(chunks: Iterable[str]) -> None:
    """As UTF-8 whatever the locale, since it is usually bound for a file or a program."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(chunk.encode() for chunk in chunks)
    sys.stdout.buffer.flush()


def deliver(chunks: Iterable[str], out: Path | None, *, as_json: bool, is_json: bool) -> None:
    """To the file, or else to standard output, which under `as_json` carries nothing but JSON."""
    if out:
        write_document(chunks, out)
        print_json({"path": str(out)}) if as_json else say(f"Wrote {out}")
    elif as_json and not is_json:
        print_json({"content": "".join(chunks)})
    else:
        print_document(chunks)


def report_format_of(path: Path) -> str:
    if path.suffix.lower() not in _REPORT_FORMATS:
        raise InputError(
            f"The name {str(path)!r} does not tell the report's format. "
            "End it in .html, .md, .csv, .json or .xml (JUnit)."
        )
    return _REPORT_FORMATS[path.suffix.lower()]


def check_report_path(path: Path) -> None:
    """Tests, answers and suites are CSV and JSON files too, and a slip must not destroy one."""
    check_writable(path)
    opening = _REPORT_OPENINGS.get(path.suffix.lower())
    if opening and path.is_file():
        with path.open("rb") as file:
            start = file.read(100)
        if start and opening not in start:
            raise InputError(
                f"{path} is already there, and is not one of Calibrant's reports. "
                "Choose another name, or delete it."
            )


def check_writable(path: Path) -> None:
    """Asked before any work, so that a mistyped path costs nothing."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path} is a folder, or is read-only. Name a file that can be written.")


def write_document(chunks: Iterable[str], path: Path) -> None:
    """A file that is already there is replaced only by a whole new one."""
    check_writable(path)
    write_whole({path: chunks})
