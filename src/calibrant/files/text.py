"""Opening a user's file, within the limits on size, as UTF-8."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from calibrant.errors import InputError
from calibrant.files import limits


@contextmanager
def reading(path: Path, max_bytes: int) -> Iterator[None]:
    """Refuses a file that is too large, and explains a failure to read it."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        if (size := path.stat().st_size) > max_bytes:
            raise InputError(
                f"{path} is {size / limits.MEGABYTE:,.0f} MB, over the limit of "
                f"{max_bytes / limits.MEGABYTE:,.0f} MB for its format. Split it; "
                "CSV and JSONL hold the most."
            )
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None


def read_text(path: Path) -> str:
    with reading(path, limits.MAX_DOCUMENT_BYTES):
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise _not_utf8(path, error, lines_read=0) from None


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a file of any size, each with its line ending as written."""
    with (
        reading(path, limits.MAX_STREAMED_BYTES),
        path.open(encoding="utf-8-sig", newline="") as file,
    ):
        count = 0
        try:
            while line := file.readline(limits.MAX_LINE_CHARS + 1):
                count += 1
                if len(line) > limits.MAX_LINE_CHARS:
                    raise InputError(
                        f"{path}, line {count}: The line is over the limit of "
                        f"{limits.MAX_LINE_CHARS:,} characters. Put each row on its own line."
                    )
                yield line
        except UnicodeDecodeError as error:
            raise _not_utf8(path, error, lines_read=count) from None


def _not_utf8(path: Path, error: UnicodeDecodeError, lines_read: int) -> InputError:
    line = lines_read + error.object.count(b"\n", 0, error.start) + 1
    return InputError(
        f"{path}, line {line}: The file is not UTF-8 text. Save it again with the encoding "
        'UTF-8 (in Excel, as "CSV UTF-8" or as .xlsx).'
    )
