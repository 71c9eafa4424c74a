"""How much of a reference an answer gives.

The whole reference scores 1. Enough of it to be the same answer scores from `ENOUGH` up, and
anything less stays under it. A number, date or negation that differs scores 0.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from calibrant.domain.text import fold, is_unspaced
from calibrant.scorers.numbers import without_numbering
from calibrant.scorers.terms import (
    NEGATIONS,
    STOP_WORDS,
    Terms,
    as_line,
    is_number,
    language_of,
    read_short_terms,
    read_terms,
)
from calibrant.scorers.wording import listed, quoted

ENOUGH = 0.5
_SHORTER_FORM = 0.6
"""For an answer that is right as far as it goes: a surname, or a month without its day."""

_ASIDE = re.compile(r"\s*[(（][^()（）]*[)）]")
_PADDED_DECIMAL = re.compile(r"\d+\.\d*[1-9]0+")
_DENIAL = re.compile(r" (?:not|non|never|nicht|不 是|不)(?: (?:a|an|the|in|on|at|by|be))? \Z")
_YES_OR_NO = ("yes", "no")


class Match(NamedTuple):
    score: float
    reasoning: str


class Reply:
    """An answer, read once to be compared with each reference."""

    def __init__(self, text: str, question: str) -> None:
        self._text = text
        self._question = question
        self.language = language_of(f"{question[:200]} {text[:200]}")
        self.stop_words = STOP_WORDS[self.language]
        self._terms = read_terms(without_numbering(text), self.language)

    def best_match(self, references: Sequence[str]) -> Match:
        for reference in references:
            if self.contains(reference):
                return Match(1, f"The answer contains {quoted(reference)}.")
        best = max(map(self._partial_match, references), key=lambda match: match.score)
        if best.score or len(references) == 1:
            return best
        return Match(0, f"The answer contains none of {listed([*map(quoted, references)])}.")

    def contains(self, phrase: str, *, even_if_denied: bool = False) -> bool:
        """Whether the answer has all the terms of a phrase, in order."""
        phrase = phrase.strip()
        wanted = read_short_terms(phrase, self.language)
        if phrase == self._text.strip():
            return True
        if not wanted.words:
            return fold(phrase) in fold(self._text)
        if _PADDED_DECIMAL.fullmatch(phrase):  # 1.10 was typed so for a reason
            return bool(re.search(rf"(?<![\d.-]){re.escape(phrase)}(?!\.?\d)", fold(self._text)))
        if self.stop_words.issuperset(wanted.words):
            return self._contains_little_words(phrase, wanted)
        if even_if_denied:
            return wanted.line in self._terms.line or self._contains_respaced(wanted)
        if len(wanted.words) == 1 and wanted.words[0] in _YES_OR_NO:
            verdicts = (word for word in self._terms.words if word in _YES_OR_NO)
            return next(verdicts, None) == wanted.words[0]
        if wanted.line in self._terms.line:
            return self._affirms(wanted.line)
        return self._contains_respaced(wanted)

    def _contains_little_words(self, phrase: str, wanted: Terms) -> bool:
        """The option "A" and the band "The Who" are not in every sentence that has those words."""
        if wanted.words == self._terms.words:
            return True
        if phrase.islower():
            return as_line(wanted.words) in as_line(self._terms.words)
        for found in re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", self._text):
            before = self._text[max(0, found.start() - 2) : found.start()]
            opens_sentence = before.strip() in ("", ".", "!", "?") and len(wanted.words) == 1
            goes_on = re.match(r" (?!is\b|was\b)\w", self._text[found.end() : found.end() + 6])
            if not (opens_sentence and goes_on):
                return True
        return False

    def _affirms(self, line: str) -> bool:
        """Whether these terms occur anywhere but straight after a "not"."""
        text = self._terms.line
        at = text.find(line)
        while at >= 0 and _DENIAL.search(text, max(0, at - 12), at + 1):
            at = text.find(line, at + 1)
        return at >= 0

    def _contains_respaced(self, wanted: Terms) -> bool:
        """The same letters, cut into other words: "e-mail" and "email", "B-52" and "B52"."""
        letters = "".join(wanted.words)
        if len(letters) < 3 or sum(map(is_number, wanted.words)) > 1 or is_number(letters):
            return False
        text, edges = self._unspaced
        at = text.find(letters)
        while at >= 0 and not (at in edges and at + len(letters) in edges):
            at = text.find(letters, at + 1)
        if at < 0:
            return False
        pieces = self._terms.words[edges[at] : edges[at + len(letters)]]
        return not any(is_number(a) and is_number(b) for a, b in pairwise(pieces))

    @cached_property
    def _unspaced(self) -> tuple[str, dict[int, int]]:
        """The words run together, and for the offset at which each starts, its index."""
        edges, offset = {0: 0}, 0
        for index, word in enumerate(self._terms.words, 1):
            offset += len(word)
            edges[offset] = index
        return "".join(self._terms.words), edges

    @cached_property
    def _units(self) -> dict[str, str]:
        return self._units_of(self._terms)

    @cached_property
    def _asked(self) -> dict[str, str]:
        return self._units_of(read_short_terms(self._question[-1000:], self.language))

    def _units_of(self, terms: Terms) -> dict[str, str]:
        """The stems that carry meaning, each with its word. Unspaced text goes by pairs."""
        units: dict[str, str] = {}
        previous = ""
        for word, stem in zip(terms.words, terms.stems, strict=True):
            if not word.isascii() and is_unspaced(word):
                if previous:
                    units[previous + word] = previous + word
                previous = word
                continue
            previous = ""
            if word not in self.stop_words:
                units.setdefault(stem, word)
        return units

    def _partial_match(self, reference: str) -> Match:
        shown = quoted(reference)
        absent = Match(0, f"The answer does not contain {shown}.")
        core = _ASIDE.sub("", reference)
        if core != reference and core.strip() and self.contains(core):
            return Match(1, f"The answer contains {quoted(core.strip())}.")
        wanted = read_short_terms(core.strip(), self.language)
        if len(wanted.words) < 2:
            return absent
        if wanted.line in self._terms.line:
            return Match(0, f"The answer denies {shown}.") if self._units_of(wanted) else absent
        return self._overlap(wanted, shown) or absent

    def _overlap(self, wanted: Terms, shown: str) -> Match | None:
        units = self._units_of(wanted)
        # An answer gets no credit for repeating the question.
        telling = {s: w for s, w in units.items() if s not in self._asked} or units
        missing = [word for stem, word in telling.items() if stem not in self._units]
        share = 1 - len(missing) / len(telling) if telling else 0
        if not share:
            return None
        if any(is_number(w) or w in NEGATIONS for w in missing):
            return Match(0, "")
        own = [s for s in self._units if s not in self._asked]
        if share > 0.5:
            return Match(share, "")
        if own and all(s in units for s in own):
            return Match(_SHORTER_FORM, "")
        return Match(share * 0.8, "")
