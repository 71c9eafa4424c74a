"""Users' regular expressions, which may backtrack without end."""

import math
import re
from typing import TYPE_CHECKING

from calibrant.errors import InputError
from calibrant.scorers.wording import quoted

if TYPE_CHECKING:
    import regex

SEARCH_SECONDS = 1.0

_MOST_REPEATS = 100_000
_LEAST_COUNT = re.compile(r"(\)?)\{(\d{1,20})[,}]")
_MOST_COMPILED_PARTS = 1_000_000
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_UNUSUAL_GROUP = re.compile(r"\(\?(?![:=!<>]|P[<=]|[aimsu-]+[:)])")

TOO_SLOW = (
    f"a pattern took more than {SEARCH_SECONDS:g} s on this answer; "
    "look for nested or overlapping repeats in it, such as (a|aa)+"
)


def compile_pattern(pattern: str, *, case_sensitive: bool = True) -> "regex.Pattern[str]":
    """Compile with the `regex` library: unlike `re`, it can give up after a time."""
    import regex

    if _unrolled_length(pattern) > _MOST_REPEATS:
        raise InputError(
            f"the pattern {quoted(pattern)} demands more than {_MOST_REPEATS:,} repeats. "
            "Use + or a smaller count.",
            field="pattern",
        )
    try:
        return regex.compile(pattern, 0 if case_sensitive else regex.IGNORECASE)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise InputError(
            f"the pattern {quoted(pattern)} is not a regular expression: {error}. "
            "Put a backslash before a character that is meant literally.",
            field="pattern",
        ) from None


def is_cheap_to_compile(pattern: str) -> bool:
    """For a stranger's pattern. Recursion, and comments that hide a count, escape the bound."""
    if len(pattern) > 2000 or _UNUSUAL_GROUP.search(_ESCAPE.sub("_", pattern)):
        return False
    # Compiling writes a repeated group out once more than it must match.
    copies: int = 2 ** (pattern.count(")+") + pattern.count("){"))
    return copies * _unrolled_length(pattern) * len(pattern) <= _MOST_COMPILED_PARTS


def _unrolled_length(pattern: str) -> int:
    """A bound on the copies that compiling makes: it writes out every `{n}`, nested or not."""
    counts = _LEAST_COUNT.findall(pattern)
    of_groups = math.prod(int(count) or 1 for group, count in counts if group)
    return of_groups * max((int(count) or 1 for group, count in counts if not group), default=1)
