"""The settings of `QAService`."""

import tomllib
from pathlib import Path
from typing import Any, Self

from calibrant.domain.record import Share, Spec
from calibrant.domain.suite import DEFAULT_THRESHOLD
from calibrant.errors import InputError
from calibrant.files.text import read_text
from calibrant.files.validation import validate_document

_TABLES = (("default", "ai", "qa"), ("ai", "qa"))
_PATHS = ("default_dataset_path", "output_path")


class QASettings(Spec):
    enabled: bool = True
    """A service that is not enabled never becomes ready."""
    model_alias: str | None = None
    """The `model_used` label; also the judge, if it is a preset or an alias in calibrant.toml."""
    default_threshold: Share = DEFAULT_THRESHOLD
    """For each strategy that has no threshold of its own."""
    default_dataset_path: Path | None = None
    """What `evaluate_dataset` reads when it is given nothing."""
    output_path: Path | None = None
    """The folder in which results are written as they come."""

    @classmethod
    def from_toml(cls, path: str | Path = "settings.toml") -> Self:
        """Read `[default.ai.qa]`, with `[ai.qa]` over it. Paths are relative to the file."""
        path = Path(path)
        try:
            document = tomllib.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: This is not valid TOML: {error}.") from None
        tables = [table for keys in _TABLES if (table := _table(document, keys)) is not None]
        if not tables:
            raise InputError(f"{path}: There is no [default.ai.qa] or [ai.qa] table. Add one.")
        values = {key: value for table in tables for key, value in table.items()}
        settings = validate_document(cls, values, str(path))
        folder = path.absolute().parent
        paths = {
            key: folder / getattr(settings, key).expanduser() for key in _PATHS if key in values
        }
        return settings.model_copy(update=paths)


def _table(document: Any, keys: tuple[str, ...]) -> dict[str, Any] | None:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else None
