"""Stretches of documents."""

from collections.abc import Iterable
from typing import NamedTuple

from calibrant.domain.answer import Context
from calibrant.domain.case import Span


class Place(NamedTuple):
    doc: str
    span: Span

    def overlaps(self, other: "Place") -> bool:
        return (
            self.doc == other.doc and self.span[0] < other.span[1] and other.span[0] < self.span[1]
        )

    def holds(self, other: "Place") -> bool:
        return (
            self.doc == other.doc and self.span[0] <= other.span[0] <= other.span[1] <= self.span[1]
        )


def places_of(contexts: Iterable[Context] | None) -> list[Place]:
    return [Place(each.doc, each.span) for each in contexts or () if each.doc and each.span]


def joined(places: Iterable[Place]) -> Place:
    """Of one document."""
    docs, spans = zip(*places, strict=True)
    return Place(docs[0], (min(span[0] for span in spans), max(span[1] for span in spans)))
