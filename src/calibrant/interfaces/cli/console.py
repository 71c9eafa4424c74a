"""The terminal's two streams, and the one safe way to put users' text on them."""

from functools import cache

from rich.console import Console
from rich.text import Text

from calibrant.features.reports.formats.text import visible


@cache
def stdout() -> Console:
    return _console(stderr=False)


@cache
def stderr() -> Console:
    return _console(stderr=True)


def plain(text: object, style: str = "") -> Text:
    """Text that shows as written: no markup, no emoji codes, escape sequences spelled out."""
    return Text(visible(str(text)), style=style)


def _console(*, stderr: bool) -> Console:
    # With markup off, a string that misses `plain` still cannot restyle or crash the output.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
