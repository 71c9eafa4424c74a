"""A rating scale, and reading a cell as a score on it."""

import re
from dataclasses import dataclass
from typing import Any, Self
from unicodedata import normalize

from calibrant.errors import InputError
from calibrant.files.remarks import excerpt
from calibrant.files.values import is_missing

_NUMBER = r"[-+]?(?:[0-9]{1,20}(?:[.,][0-9]{0,40})?|[.,][0-9]{1,40})(?:e[-+]?[0-9]{1,2})?"
_bounds = re.compile(rf"\s*({_NUMBER})\s*(?::|-|–|to)\s*({_NUMBER})\s*").fullmatch
_score = re.compile(rf"({_NUMBER})\s*(%)?").fullmatch
_may_be_thousands = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}").fullmatch
_NO_SCORE = frozenset(["", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none"])
_ENDS = {
    **dict.fromkeys(["true", "yes", "y", "pass", "passed", "correct"], True),
    **dict.fromkeys(["false", "no", "n", "fail", "failed", "incorrect"], False),
}


@dataclass(frozen=True)
class Scale:
    low: float = 0
    high: float = 1

    @classmethod
    def spelled(cls, text: str, field: str) -> Self:
        if found := _bounds(text):
            low, high = (float(bound.replace(",", ".")) for bound in found.groups())
            if low < high:
                return cls(low, high)
        raise InputError(
            f"The scale {excerpt(text)} is not LOW:HIGH. Write the lowest and the highest score, "
            "such as 1:5.",
            field=field,
        )

    @property
    def levels(self) -> int | None:
        """Its whole steps. None for 0 to 1 and the like, which is divided as finely as needed."""
        steps = self.high - self.low
        return int(steps) + 1 if steps >= 2 and steps == int(steps) else None

    def read(self, value: Any) -> float | None:
        """From 0 to 1, or None for no score. Raises ValueError with the cause."""
        number = self.number(value)
        return None if number is None else (number - self.low) / (self.high - self.low)

    def number(self, value: Any) -> float | None:
        """As it stands on the scale."""
        text = "" if is_missing(value) else normalize("NFKC", str(value)).strip().casefold()
        if text in _NO_SCORE:
            return None
        if text in _ENDS:
            return self.high if _ENDS[text] else self.low
        found = _score(text.replace("−", "-"))
        if found is None or (self.high >= 1000 and _may_be_thousands(text)):
            raise ValueError(
                f"{excerpt(value)} is not a score. Write a plain number, or leave the cell empty."
            )
        number = float(found[1].replace(",", "."))
        if found[2] and self.high <= 1:
            number /= 100
        if not self.low <= number <= self.high:
            raise OffScaleError(f"{excerpt(value)} is outside {self.low:g} to {self.high:g}.")
        return number


AMOUNTS = Scale(0, 1e12)
"""For a cost, a length or a duration."""


class OffScaleError(ValueError):
    pass
