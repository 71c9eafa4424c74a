"""The pieces of a corpus that tests are written from, and the order in which they are taken."""

import math
import random
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from calibrant.domain.case import Span
from calibrant.features.reports.formats.text import one_line
from calibrant.rag.chunking import chunk_spans
from calibrant.rag.prose import headings

PASSAGE_CHARS = 1500

# An interval needs several groups, so the long documents of a small corpus give several each.
_FEW_DOCUMENTS = 10
_PART_CHARS = 6000

_LONGEST_TITLE = 80
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True, slots=True)
class Passage:
    doc: str
    start: int
    text: str
    title: str
    """What its document is about."""
    heading: str
    """The last heading before it."""
    group: str

    def subject(self, at: int = 0) -> str:
        """The title, and the heading in force at an offset of this passage."""
        own = [heading.title for heading in headings(self.text) if heading.span[0] <= at]
        heading = _short(own[-1]) if own else self.heading
        return " > ".join(dict.fromkeys(filter(None, [self.title, heading])))

    def place(self, span: Span) -> Span:
        """A span of this passage, as a span of its document."""
        return self.start + span[0], self.start + span[1]


def spread_passages(texts: Mapping[str, str], seed: int) -> list[Passage]:
    """Every passage, so ordered that any first few are spread over and within the documents.

    A document's share grows with the square root of its length: a manual gets more tests than
    a note, but does not crowd the notes out.
    """
    timed = []
    for doc, text in texts.items():
        passages = _passages_of(doc, text, in_parts=len(texts) < _FEW_DOCUMENTS)
        # Seeded by name, so that adding a document leaves the others' passages, and cache, alone.
        chance = random.Random(f"{seed}/{doc}")
        delay, pace = chance.random(), math.sqrt(len(passages))
        for turn, position in enumerate(_scattered(len(passages), chance.random())):
            timed.append(((turn + delay) / pace, passages[position]))
    timed.sort(key=lambda entry: entry[0])
    distinct: dict[str, Passage] = {}
    for _, passage in timed:
        distinct.setdefault(passage.text, passage)
    return list(distinct.values())


def _scattered(count: int, offset: float) -> list[int]:
    """0 to count - 1, each next one in the widest gap that the earlier ones leave."""
    points = [(offset + turn * _GOLDEN_RATIO) % 1 for turn in range(count)]
    ranks = [0] * count
    for rank, turn in enumerate(sorted(range(count), key=points.__getitem__)):
        ranks[turn] = rank
    return ranks


def _passages_of(doc: str, text: str, *, in_parts: bool) -> list[Passage]:
    ahead = headings(text)
    upcoming = next(ahead, None)
    title = _short(upcoming.title if upcoming else re.sub("[-_]+", " ", PurePosixPath(doc).stem))
    part_count = len(text) // _PART_CHARS if in_parts else 1
    passages, heading = [], ""
    for start, end in chunk_spans(text, PASSAGE_CHARS, 0):
        while upcoming and upcoming.span[0] < start:
            heading = _short(upcoming.title)
            upcoming = next(ahead, None)
        group = doc if part_count <= 1 else f"{doc}#{start * part_count // len(text) + 1}"
        passages.append(Passage(doc, start, text[start:end], title, heading, group))
    return passages


def _short(heading: str) -> str:
    return one_line(heading, _LONGEST_TITLE)
