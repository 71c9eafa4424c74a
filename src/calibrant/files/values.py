"""Values as the user typed them.

`1.10` is text as a reference and a number as a threshold, and only the reader of a field knows
which. So the parsers keep the spelling, and each field asks for `as_text` or `as_data`.
"""

import json
import math
import re
from collections.abc import Mapping
from datetime import date, time
from typing import Any

from pydantic import BaseModel

from calibrant.domain.record import well_formed
from calibrant.files import limits

# A leading zero marks a code, not a number: 0042 stays text everywhere.
_INTEGER = r"[-+]?(?:0|[1-9][0-9]{0,999})"
_NUMBER = rf"(?:{_INTEGER}(?:\.[0-9]*)?|[-+]?\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
    **dict.fromkeys(["Null", "NULL"], None),
}
_is_integer = re.compile(_INTEGER).fullmatch
spells_a_value = re.compile("|".join([_NUMBER, *_WORDS])).fullmatch

TOO_DEEP = f"Lists and mappings are nested more than {limits.MAX_NESTING} deep. Flatten them."


class Unquoted(str):
    """A number or boolean, in the spelling that it had in the file."""

    __slots__ = ()

    def typed(self) -> bool | int | float | str | None:
        if self in _WORDS:
            return _WORDS[self]
        if _is_integer(self):
            return int(self)
        number = float(self)
        return number if math.isfinite(number) else str(self)

    def loses_spelling(self) -> bool:
        """Whether the typed value would be written otherwise, as 1.10 would."""
        return json.dumps(self.typed()) != self.replace(".0e", "e")


def as_text(value: Any) -> str:
    """What the user typed; for a list or mapping, its JSON."""
    if isinstance(value, str):
        if len(value) > limits.MAX_FIELD_CHARS:
            raise ValueError(
                f"The text is over the limit of {limits.MAX_FIELD_CHARS:,} characters. Shorten it."
            )
        return well_formed(str(value))
    data = as_data(value)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def as_data(value: Any, depth: int = 0) -> Any:
    """A typed copy that JSON can hold: no dates, NaN or lone surrogates."""
    if isinstance(value, str):
        return value.typed() if type(value) is Unquoted else as_text(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if depth >= limits.MAX_NESTING:
        raise ValueError(TOO_DEEP)
    if isinstance(value, list | tuple):
        return [as_data(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {as_text(key): as_data(item, depth + 1) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return as_data(sorted(value, key=str), depth)
    if isinstance(value, BaseModel):
        return as_data(value.model_dump(), depth)
    if isinstance(value, date | time):
        return value.isoformat()
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars, as a data frame's records hold
        return as_data(value.tolist(), depth + 1)
    return as_text(str(value))


def is_missing(value: Any) -> bool:
    """Null, or the NaN by which data frames mean it."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else is_missing(value)
