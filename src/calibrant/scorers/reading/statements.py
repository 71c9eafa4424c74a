"""Text cut into statements, each reduced to the words that carry its meaning."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from calibrant.domain.text import fold, is_unspaced, sentences
from calibrant.scorers.reading.citations import without_numbered_citations
from calibrant.scorers.reading.measures import Measure, measure_at
from calibrant.scorers.reading.terms import NEGATIONS, STOP_WORDS, is_number, read_terms

LITTLE_WORD = 0.3
"""Its weight, where a telling word has 1."""

_LONGEST = 500
"""Characters. A sentence that is longer is cut, so that a model can read all of each piece."""

_FILLERS = {
    "english": "am being can could will would shall should might must if so but than then "
    "very really quite just actually usually often generally typically mostly mainly simply "
    "basically currently still however therefore thus additionally furthermore moreover "
    "such some any many much lot lots other each both like while because since whom whose "
    "them him us me my up out get got yes yeah yep well oh ok okay sure please here "
    "t m d ll re ve ca wo",
    "german": "aber auch als bei bis da dass denn doch haben hat ja kann konnen nach noch "
    "schon sehr sein sich so uber um waren werden wird wir wurden eines laut",
}
_LITTLE_CHARACTERS = (
    "的了是在和与與及或也都很就而且并把被将于於之其这這那个個着吧啊我你您他她它们們会可以"
)
_DENIALS = NEGATIONS | {"none", "nor", "neither", "nothing", "nobody", "without", "unable"}
_DENIALS |= {"nie", "niemals", "keinen", "keinem", "keiner", "ohne", "无", "無", "沒", "非"}
_NO_DENIAL = re.compile(
    r"not (?:only|just|sure)|no \d+|nicht nur"
    r"|不 [仅僅但过過同少久断错]|未 [来來]|[无無] [论論线線]|非 [常洲]"
)
_ENDS_DENIAL = ("but", "aber", "sondern")

_CURRENCIES = {
    ord(sign): f" {name} {sign}"
    for sign, name in zip("$€£", ("dollar", "euro", "pound"), strict=True)
}

_WRAPPED_LINE = re.compile(r"(?<=[\w,])[ \t]?\r?\n(?=[a-z])")
_PIECE = re.compile(rf"\S.{{0,{_LONGEST - 1}}}(?!\S)|\S{{1,{_LONGEST}}}")
_CAPITALISED = re.compile(r"(?<![A-Za-zÀ-ԯ\d])[A-ZÀ-ԯ][A-Za-zÀ-ԯ\d]*")
_LABEL = re.compile(r"[^:]{1,40}:\**(?= )")


class Kind(Enum):
    WORD = auto()
    NAME = auto()
    CAPITALISED = auto()
    """A name, or a word that has its capital for another reason."""
    NUMBER = auto()
    CHARACTER = auto()
    """Of a script without spaces, in which a word is usually two."""


class Unit(NamedTuple):
    stem: str
    word: str
    kind: Kind
    is_denied: bool
    """It is the first to follow a negation."""
    measure: Measure | None = None
    """What a number counts."""

    @property
    def weight(self) -> float:
        return 0.5 if self.kind is Kind.CHARACTER else 1.0


@dataclass(frozen=True)
class Statement:
    text: str
    point: str
    """The text, less the opening words that only lead up to it."""
    units: list[Unit]
    """Its telling words, in order."""
    little_words: list[str]
    """The rest, negations included."""
    has_negation: bool

    @cached_property
    def size(self) -> float:
        return sum(unit.weight for unit in self.units) + LITTLE_WORD * len(self.little_words)

    @property
    def is_fragment(self) -> bool:
        return len(self.units) + len(self.little_words) < 3

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(unit.stem for unit in self.units)

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pairwise(unit.stem for unit in self.units))


def cut(text: str) -> Iterator[str]:
    """The sentences of a text, none of them longer than a model can read."""
    for sentence in sentences(_WRAPPED_LINE.sub(" ", text)):
        for piece in [sentence] if len(sentence) <= _LONGEST else _PIECE.findall(sentence):
            if any(map(str.isalnum, piece)):
                yield piece


def read_statements(text: str, language: str) -> list[Statement]:
    return [read_statement(piece, language) for piece in cut(without_numbered_citations(text))]


def read_statement(text: str, language: str, start: int = 0) -> Statement:
    """What stands before `start` is shown, but not read."""
    point = text[start:].lstrip()
    terms = read_terms(point.translate(_CURRENCIES), language)
    capitalised = _capitalised(point, language)
    may_is_month = "may" in capitalised or bool(terms.dates)
    units: list[Unit] = []
    little_words: list[str] = []
    has_negation = is_denied = False
    for at, (word, stem) in enumerate(zip(terms.words, terms.stems, strict=True)):
        if word in _DENIALS and not _NO_DENIAL.fullmatch(" ".join(terms.words[at : at + 2])):
            has_negation = is_denied = True
            little_words.append("not")
        elif word in _little_words(language) or (word == "may" and not may_is_month):
            is_denied = is_denied and word not in _ENDS_DENIAL
            little_words.append(stem)
        else:
            kind = _kind(word, capitalised)
            measure = measure_at(terms.words, at) if kind is Kind.NUMBER else None
            units.append(Unit(stem, word, kind, is_denied, measure))
            is_denied = False
    if is_denied and units and terms.words[-2:] != ["or", "not"]:  # "Er öffnet heute nicht"
        units[-1] = units[-1]._replace(is_denied=True)
    return Statement(text, point, units, little_words, has_negation)


def _kind(word: str, capitalised: dict[str, Kind]) -> Kind:
    if is_number(word):
        return Kind.NUMBER
    return Kind.CHARACTER if is_unspaced(word) else capitalised.get(word, Kind.WORD)


def _capitalised(text: str, language: str) -> dict[str, Kind]:
    """Capitals mark a name, but also a sentence's start, a label, and every German noun."""
    label = _LABEL.match(text)
    start = label.end() if label else 0
    start = next((at for at in range(start, len(text)) if text[at].isalnum()), start)
    is_telling = language != "german" and not (text.isascii() and text.isupper())
    return {
        fold(found[0]): Kind.NAME if is_telling and found.start() > start else Kind.CAPITALISED
        for found in _CAPITALISED.finditer(text)
        if found[0][0].isupper()
    }


@cache
def _little_words(language: str) -> frozenset[str]:
    return STOP_WORDS[language] | {*_LITTLE_CHARACTERS, *_FILLERS.get(language, "").split()}
