"""Phrases that the scorers' reasonings share."""

from collections.abc import Sequence

NO_REFERENCE = "the test has no reference"

_QUOTED_CHARS = 80
_LISTED_ITEMS = 8


def shortened(text: str, limit: int = _QUOTED_CHARS) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def quoted(text: str) -> str:
    return f'"{shortened(text)}"'


def listed(items: Sequence[str]) -> str:
    shown = ", ".join(items[:_LISTED_ITEMS])
    more = len(items) - _LISTED_ITEMS
    return f"{shown} and {more} more" if more > 0 else shown


def percent(share: float) -> str:
    """Of a part, which rounding must not turn into none or all."""
    return f"{min(max(share, 0.01), 0.99):.0%}"
