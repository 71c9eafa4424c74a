"""Reports for people and for CI, one module for each format."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from calibrant.features.reports.report import Report

__all__ = ["Format", "render"]

Format = Literal["html", "markdown", "csv", "junit"]


def render(report: "Report", format: Format) -> Iterator[str]:
    """The report in pieces. Write them as UTF-8, with no translation of newlines."""
    pieces: Iterator[str] = import_module(f"{__name__}.{format}").render(report)
    return pieces
