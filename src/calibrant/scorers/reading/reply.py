"""An answer, read once, and whether it contains a phrase."""

import re
from functools import cached_property
from itertools import pairwise, product

from calibrant.domain.text import fold
from calibrant.scorers.reading.numbers import without_numbering
from calibrant.scorers.reading.terms import (
    STOP_WORDS,
    Terms,
    as_line,
    is_number,
    language_of,
    read_short_terms,
    read_terms,
)

_PADDED_DECIMAL = re.compile(r"\d+\.\d*[1-9]0+")
_DENIAL = re.compile(r" (?:not|non|never|nicht|不 是|不)(?: (?:a|an|the|in|on|at|by|be))? \Z")
_YES_OR_NO = ("yes", "no")


class Reply:
    def __init__(self, text: str, question: str) -> None:
        self.text = text
        self.question = question
        self.language = language_of(f"{question[:200]} {text[:200]}")
        self.stop_words = STOP_WORDS[self.language]
        self.terms = read_terms(without_numbering(text), self.language)

    def contains(self, phrase: str, *, even_if_denied: bool = False) -> bool:
        """Whether the answer has all the terms of a phrase, in order."""
        phrase = phrase.strip()
        wanted = read_short_terms(phrase, self.language)
        if phrase == self.text.strip():
            return True
        if not wanted.words:
            return fold(phrase) in fold(self.text)
        if _PADDED_DECIMAL.fullmatch(phrase):  # 1.10 was typed so for a reason
            return bool(re.search(rf"(?<![\d.-]){re.escape(phrase)}(?!\.?\d)", fold(self.text)))
        if self.stop_words.issuperset(wanted.words):
            return self._contains_little_words(phrase, wanted)
        if even_if_denied:
            return wanted.line in self.terms.line or self._contains_respaced(wanted)
        if len(wanted.words) == 1 and wanted.words[0] in _YES_OR_NO:
            verdicts = (word for word in self.terms.words if word in _YES_OR_NO)
            return next(verdicts, None) == wanted.words[0]
        if len(wanted.dates) == 1 and self._states_date(wanted):
            return True
        if wanted.line in self.terms.line:
            return self._affirms(wanted.line)
        return self._contains_respaced(wanted)

    def _states_date(self, wanted: Terms) -> bool:
        """Whether `wanted` is just a date, and one that the answer gives on some reading."""
        dates = wanted.dates[0]
        is_bare = len(wanted.words) == sum(part is not None for part in dates[0])
        # Two dates that could each be read both ways are in the same convention.
        return is_bare and any(
            ours.states_all_of(theirs)
            for given in self.terms.dates
            for ours, theirs in (
                zip(given, dates, strict=True)
                if len(given) == len(dates)
                else product(given, dates)
            )
        )

    def _contains_little_words(self, phrase: str, wanted: Terms) -> bool:
        """The option "A" and the band "The Who" are not in every sentence that has those words."""
        if wanted.words == self.terms.words:
            return True
        if phrase.islower():
            return as_line(wanted.words) in as_line(self.terms.words)
        for found in re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", self.text):
            before = self.text[max(0, found.start() - 2) : found.start()]
            opens_sentence = before.strip() in ("", ".", "!", "?") and len(wanted.words) == 1
            goes_on = re.match(r" (?!is\b|was\b)\w", self.text[found.end() : found.end() + 6])
            if not (opens_sentence and goes_on):
                return True
        return False

    def _affirms(self, line: str) -> bool:
        """Whether these terms occur anywhere but straight after a "not"."""
        text = self.terms.line
        at = text.find(line)
        while at >= 0 and _DENIAL.search(text, max(0, at - 12), at + 1):
            at = text.find(line, at + 1)
        return at >= 0

    def _contains_respaced(self, wanted: Terms) -> bool:
        """The same letters, cut into other words: "e-mail" and "email", "B-52" and "B52"."""
        letters = "".join(wanted.words)
        if len(letters) < 3 or sum(map(is_number, wanted.words)) > 1 or letters.isdecimal():
            return False
        text, edges = self._unspaced
        at = text.find(letters)
        while at >= 0 and not (at in edges and at + len(letters) in edges):
            at = text.find(letters, at + 1)
        if at < 0:
            return False
        pieces = self.terms.words[edges[at] : edges[at + len(letters)]]
        return not any(is_number(a) and is_number(b) for a, b in pairwise(pieces))

    @cached_property
    def _unspaced(self) -> tuple[str, dict[int, int]]:
        """The words run together, and for the offset at which each starts, its index."""
        edges, offset = {0: 0}, 0
        for index, word in enumerate(self.terms.words, 1):
            offset += len(word)
            edges[offset] = index
        return "".join(self.terms.words), edges
