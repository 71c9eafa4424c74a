"""What a model's question, answer and quote must pass to become a test."""

import re
from bisect import bisect_right

from calibrant.domain.case import Span
from calibrant.domain.text import fold, is_unspaced, words
from calibrant.features.generation.records import DropReason
from calibrant.rag.prose import prose_spans
from calibrant.scorers.reading.terms import (
    NEGATIONS,
    as_line,
    is_number,
    language_of,
    read_terms,
)

LONGEST_QUOTE = 600
# Fewer words would turn up in other contexts by chance.
_FEWEST_QUOTED_WORDS = 4
_LEAST_SUPPORT = 0.6

# What a model leaves out or respells when it copies: spacing, markup and quotation marks.
_UNSEEN = frozenset("*_`#>|\\\"'「」")
_ABOUT_THE_PASSAGE = re.compile(
    r"""\b(?:the|this)\ (?:above\ |given\ |provided\ )?(?:passage|excerpt)\b(?!\ (?:of|to|from))
      | \b(?:according\ to|based\ on|(?:mentioned|described|stated|listed|given)\ in)
        \ (?:the|this)\ (?:above\ |given\ |provided\ )?(?:text|document|context|section|article)
        \b(?!\ (?:messag|on\b|about))
      | \b(?:mentioned|described|listed)\ (?:above|here)\b
      | \b(?:laut|gemass|im|in\ diesem)\ (?:dem\ )?(?:obigen\ )?(?:text|abschnitt|auszug)\b
      | 根据(?:本文|上文|文章|文本|这段|该段|段落) | (?<![中英论])文中(?:提到|所)""",
    re.VERBOSE,
)


class DroppedError(Exception):
    def __init__(self, reason: DropReason) -> None:
        self.reason = reason


def check_question(question: str) -> None:
    if not words(question):
        raise DroppedError("nothingToAsk")
    if _ABOUT_THE_PASSAGE.search(fold(question)):
        raise DroppedError("notSelfContained")


def check_answer(question: str, answer: str, quote: str) -> None:
    """The quote must hold the answer's every number and most of its words."""
    language = language_of(quote)
    given, source = read_terms(answer, language), read_terms(quote, language)
    telling = given.telling(language) or given.stems
    absent = [stem for stem in telling if stem not in source.present]
    if (
        not telling
        or any(map(is_number, absent))
        or (NEGATIONS.intersection(absent) and not NEGATIONS & source.present)
        or len(absent) > (1 - _LEAST_SUPPORT) * len(telling)
    ):
        raise DroppedError("answerNotInQuote")
    if as_line(given.stems) in read_terms(question, language).line:
        raise DroppedError("answerInQuestion")


def locate_quote(quote: str, text: str) -> Span:
    """Where `text` holds the quote, which may differ in spacing, case and markup alone."""
    wanted = _visible(quote)[0].strip(".。")
    seen, offsets = _visible(text)
    at = seen.find(wanted) if words(wanted) else -1
    while at >= 0:
        start, end = offsets[at], offsets[at + len(wanted) - 1] + 1
        if not (_splits_a_word(text, start) or _splits_a_word(text, end)):
            if len(words(text[start:end])) < _FEWEST_QUOTED_WORDS:
                start, end = _whole_sentences(text, (start, end))
            if end - start > LONGEST_QUOTE:
                raise DroppedError("quoteTooLong")
            return start, end
        at = seen.find(wanted, at + 1)
    raise DroppedError("quoteNotFound")


def _visible(text: str) -> tuple[str, list[int]]:
    """The characters that count, and the offset in `text` of each."""
    kept = [
        (plain, offset)
        for offset, character in enumerate(text)
        for plain in fold(character)
        if not plain.isspace() and plain not in _UNSEEN
    ]
    return "".join(plain for plain, _ in kept), [offset for _, offset in kept]


def _splits_a_word(text: str, at: int) -> bool:
    """So that "5 days" is found neither in "15 days" nor in "1.5 days"."""
    before, after = text[max(at - 2, 0) : at], text[at : at + 2]
    if re.search(r"\d[.,]\Z", before) and after[:1].isdecimal():
        return True
    if before[-1:].isdecimal() and re.match(r"[.,]\d", after):
        return True
    return all(side.isalnum() and not is_unspaced(side) for side in (before[-1:], after[:1]))


def _whole_sentences(text: str, span: Span) -> Span:
    starts, ends = zip(*prose_spans(text), strict=True)
    return starts[bisect_right(starts, span[0]) - 1], ends[bisect_right(starts, span[1] - 1) - 1]
