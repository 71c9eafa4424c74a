"""Which operation a method and path stand for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from calibrant.operations.operation import Operation

PREFIXES = ("/api/v1/qa", "/scored-qa")


@dataclass(frozen=True)
class Route:
    operation: Operation[Any, Any]
    method: str
    path: str

    @cached_property
    def segments(self) -> list[str]:
        return self.path.split("/")

    @cached_property
    def path_fields(self) -> list[str]:
        return [segment[1:-1] for segment in self.segments if _is_field(segment)]

    @property
    def has_body(self) -> bool:
        return self.method not in ("GET", "DELETE")

    def match(self, segments: Sequence[str]) -> dict[str, str] | None:
        """The fields in the path, if it is this route's."""
        if len(segments) != len(self.segments):
            return None
        pairs = list(zip(self.segments, segments, strict=True))
        if all(given if _is_field(own) else own == given for own, given in pairs):
            return {own[1:-1]: given for own, given in pairs if _is_field(own)}
        return None


def routes_of(operations: Iterable[Operation[Any, Any]]) -> list[Route]:
    """In the order in which to try them: a literal segment before a field."""
    routes = [Route(entry, *entry.route.split(" ")) for entry in operations if entry.route]
    return sorted(routes, key=lambda route: list(map(_is_field, route.segments)))


def _is_field(segment: str) -> bool:
    return segment.startswith("{")
