"""Counts and lists, as messages spell them."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """As in `1 test` or `1,200 tests`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_of(names: Sequence[str], most: int = 10) -> str:
    """As in `a, b, c`, or `a, b, c and 4 more`."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")
