"""A field that names a record goes by the record's noun, or by that noun and `Id`."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from calibrant.domain.record import Record
from calibrant.errors import InputError

_SPELLINGS = (
    ("suite", "suite_id", "suiteId"),
    ("run", "run_id", "runId"),
    ("preset", "preset_id", "presetId"),
    ("release", "release_id", "releaseId"),
    ("releases", "release_ids", "releaseIds"),
)


def as_declared(kind: type[Record], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a request, each of those above under the name that `kind` gives it."""
    renamed = dict(fields)
    for name, spellings in _declared_in(kind):
        given = [spelling for spelling in spellings if spelling in fields]
        if len(given) > 1:
            raise InputError(f"Give `{given[0]}` or `{given[1]}`, not both.", field=given[1])
        if given and given[0] != kind.model_fields[name].alias:
            renamed[name] = renamed.pop(given[0])
    return renamed


@cache
def _declared_in(kind: type[Record]) -> list[tuple[str, tuple[str, ...]]]:
    return [(name, each) for each in _SPELLINGS for name in each if name in kind.model_fields]
