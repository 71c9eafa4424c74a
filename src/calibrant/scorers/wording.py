"""Phrases that the scorers' reasonings share."""

from collections.abc import Sequence

from calibrant.domain.phrases import first_of
from calibrant.domain.text import shortened

NO_REFERENCE = "the test has no reference"
NO_SOURCE = "the test has no doc, context ids or passages"

_LISTED_ITEMS = 8


def quoted(text: str) -> str:
    return f'"{shortened(text)}"'


def listed(items: Sequence[str]) -> str:
    return first_of(items, _LISTED_ITEMS)


def percent(share: float) -> str:
    """Of a part, which rounding must not turn into none or all."""
    return f"{min(max(share, 0.01), 0.99):.0%}"


def spell_alike(reported: str, wanted: str | None) -> str:
    return f"If {reported} is the test's {wanted}, spell both alike."
