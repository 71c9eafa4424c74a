"""What is checked of every remote request, whichever operation it is for."""

import math
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from calibrant.domain.record import Record
from calibrant.domain.suite import ScorerSpec
from calibrant.features.workspaces import boundary
from calibrant.features.workspaces.boundary import refuse
from calibrant.features.workspaces.caller import Caller
from calibrant.files.limits import MAX_NESTING

LARGEST_INTEGER = 2**63 - 1

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_RANGES = {"repeats": (1, 20), "concurrency": (1, 256), "timeout": (0, 600), "rpm": (6, math.inf)}
_LONGEST_LISTS = {
    "systems": boundary.MOST_SYSTEMS,
    "releases": boundary.MOST_SYSTEMS,
    "scorers": boundary.MOST_SCORERS,
    "runs": 100,
}


def check_plain(fields: Mapping[str, Any]) -> None:
    """Refuse what JSON can spell, but a store or another program cannot take."""
    _check_plain(fields, ())


def check_request(caller: Caller, request: Record) -> None:
    """These fields mean the same in every operation that has them."""
    for name, value in request:
        if name in _RANGES and value is not None:
            low, high = _RANGES[name]
            if not low <= value <= high:
                bound = f"at least {low}" if value < low else f"at most {high}"
                refuse(name, f"On a server this is {bound}.")
        elif name == "judge":
            boundary.check_no_preset(caller, value, name)
        elif isinstance(value, list):
            if len(value) > _LONGEST_LISTS.get(name, math.inf):
                field = type(request).model_fields[name].alias or name
                refuse(field, f"A server takes at most {_LONGEST_LISTS[name]} of these at once.")
            for number, item in enumerate(value):
                if isinstance(item, ScorerSpec):
                    boundary.check_scorer(caller, item, f"{name}[{number}]")


def _check_plain(value: Any, path: tuple[str | int, ...]) -> None:
    if isinstance(value, str):
        if _UNSTORABLE.search(value):
            refuse(_spelled(path), "This holds a NUL, or half of a surrogate pair. Remove it.")
    elif isinstance(value, float):
        if not math.isfinite(value):
            refuse(_spelled(path), "This must be a finite number.")
    elif isinstance(value, int):
        if abs(value) > LARGEST_INTEGER:
            refuse(_spelled(path), "This number is too large. If it is an id, send it as text.")
    elif isinstance(value, BaseModel):
        _check_plain(dict(value), path)
    elif isinstance(value, Mapping | list | tuple):
        if len(path) > MAX_NESTING:
            refuse(_spelled(path[:3]), f"This is nested more than {MAX_NESTING} deep.")
        for step, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            _check_plain(step, (*path, step))
            _check_plain(item, (*path, step))


def _spelled(path: tuple[str | int, ...]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step!s:.60}" for step in path)
    return _UNSTORABLE.sub("?", "".join(steps).removeprefix("."))
