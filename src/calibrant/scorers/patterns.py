"""Users' regular expressions, which may backtrack without end."""

from typing import TYPE_CHECKING

from calibrant.errors import InputError
from calibrant.scorers.wording import quoted

if TYPE_CHECKING:
    import regex

SEARCH_SECONDS = 1.0

TOO_SLOW = (
    f"a pattern took more than {SEARCH_SECONDS:g} s on this answer; "
    "look for nested or overlapping repeats in it, such as (a|aa)+"
)


def compile_pattern(pattern: str, *, case_sensitive: bool = True) -> "regex.Pattern[str]":
    """Compile with the `regex` library: unlike `re`, it can give up after a time."""
    import regex

    try:
        return regex.compile(pattern, 0 if case_sensitive else regex.IGNORECASE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise InputError(
            f"the pattern {quoted(pattern)} is not a regular expression: {error}. "
            "Put a backslash before a character that is meant literally.",
            field="pattern",
        ) from None
