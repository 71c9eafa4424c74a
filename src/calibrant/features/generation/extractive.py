"""Tests with no model: a sentence of a document, with one telling part blanked out."""

import random
import re
from collections import deque
from collections.abc import Iterator, Sequence

from calibrant.domain.case import Case, Span
from calibrant.domain.text import fold, is_unspaced, words
from calibrant.features.generation.collection import Collection
from calibrant.features.generation.passages import Passage
from calibrant.features.generation.records import GENERATED_TAG
from calibrant.rag.prose import prose_spans
from calibrant.scorers.reading.terms import STOP_WORDS

CAVEAT = (
    "Made with no model, by blanking out part of a sentence. Such questions repeat their source's "
    "words, so their scores flatter lexical retrieval."
)

_BLANK = "____"
_SPACED_WORDS = range(6, 46)
_UNSPACED_WORDS = range(10, 101)
_COMMON_WORDS = frozenset().union(*STOP_WORDS.values())

_LIST_MARK = re.compile(r"(?:[-*+•>]\s+|\d+[.)]\s+|\d+、)*")
_NOT_PROSE = re.compile(r"\A#|[|{}=<>]|__|://|\]\(")
_EMPHASIS = re.compile(r"[*`]")
_STATEMENT_END = re.compile(r"[.!。！।][\"'”’)）」]*\Z")
_CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)

# Citations, asides and pointers are not what a sentence is about.
_BESIDE_THE_POINT = re.compile(
    r"\[[^\[\]]*\]|\([^()]*\)|（[^（）]*）|\b(?:Table|Fig(?:ure|\.)|Section|Chapter|[Pp]age) \S+"
)
_NUMBER = re.compile(
    r"(?<![A-Za-z\d.,:/$€£¥-])(?:[$€£¥]|(?<!\S)-)?\d++(?:[.,:]\d++)*+%?(?![A-Za-z/-])"
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w-]*+(?: [A-Z][\w-]*+)*+")
_LONG_WORD = re.compile(r"(?<![\w@.'’-])[^\W\d_]{6,}+(?![\w@'’-])")
# Chinese marks no word's end, so a blank must end where punctuation or a measure word does.
_UNSPACED_BLANKS = [
    re.compile(r"(?<=[《“「])[^《》“”「」]{2,15}(?=[》”」])"),
    re.compile(
        r"(?:[二两三四五六七八九十]|一(?=[十百千万]))[一二两三四五六七八九十百千万零]{0,8}"
        r"(?:分钟|小时|公里|[年月日天周点元个次人米岁种])"
    ),
    re.compile(r"(?:(?<=[是为叫])|(?<=位于|属于|来自|包括|使用|采用))\w{2,10}(?=[，。；！、])"),
    re.compile(r"(?<=[，、：的])\w{2,8}(?=[，。；！、])"),
]


def collect_blanks(passages: Sequence[Passage], count: int, seed: int) -> Collection:
    """One test from each passage in turn, and round again while more are wanted."""
    collection = Collection()
    waiting = deque(_tests_of(passage, seed) for passage in passages)
    while waiting and len(collection) < count:
        tests = waiting.popleft()
        if (case := next(tests, None)) is not None:
            collection.add(case)
            waiting.append(tests)
    return collection


def _tests_of(passage: Passage, seed: int) -> Iterator[Case]:
    """Those that ask for a number or a name come before those that ask for a mere word."""
    chance = random.Random(f"{seed}/{passage.doc}/{passage.start}")
    ranked = []
    for span, sentence in _statements(passage.text):
        if blanks := _best_blanks(sentence, passage.subject(span[0])):
            rank, choices = blanks
            ranked.append((rank, chance.random(), span, sentence, chance.choice(choices)))
    for _, _, span, sentence, (start, end) in sorted(ranked):
        subject, gapped = passage.subject(span[0]), sentence[:start] + _BLANK + sentence[end:]
        yield Case(
            question=f"填空（{subject}）：{gapped}"
            if _is_mostly_unspaced(words(sentence))
            else f"Fill in the blank ({subject}): {gapped}",
            references=[sentence[start:end]],
            doc=passage.doc,
            span=passage.place(span),
            passages=[passage.text[span[0] : span[1]]],
            group=passage.group,
            tags=[GENERATED_TAG, "fill-in-the-blank"],
            metadata={"method": "extractive", "note": CAVEAT},
        )


def _statements(text: str) -> Iterator[tuple[Span, str]]:
    """Whole sentences of prose, and each as it would be read out."""
    prose = _CODE_BLOCK.sub(lambda found: "\n" * len(found[0]), text)
    for start, end in prose_spans(prose):
        if marks := _LIST_MARK.match(prose, start, end):
            start = marks.end()
        sentence = " ".join(_EMPHASIS.sub("", prose[start:end]).split())
        said = words(sentence)
        lengths = _UNSPACED_WORDS if _is_mostly_unspaced(said) else _SPACED_WORDS
        if (
            len(said) in lengths
            and not sentence[0].islower()
            and _STATEMENT_END.search(sentence)
            and not _NOT_PROSE.search(sentence)
        ):
            yield (start, end), sentence


def _best_blanks(sentence: str, subject: str) -> tuple[int, list[Span]] | None:
    """The best kind of blank that the sentence allows, by rank, and where it could go."""
    is_unspaced_text = _is_mostly_unspaced(words(sentence))
    patterns = [_NUMBER, *(_UNSPACED_BLANKS if is_unspaced_text else [_NAME, _LONG_WORD])]
    shown = fold(f"{subject} {sentence}")
    gist = _BESIDE_THE_POINT.sub(lambda found: " " * len(found[0]), sentence)
    for rank, pattern in enumerate(patterns):
        found = [
            each
            for each in pattern.finditer(gist)
            if shown.count(fold(each[0])) == 1 and fold(each[0]) not in _COMMON_WORDS
        ]
        if found:
            longest = max(len(each[0]) for each in found) if pattern is _LONG_WORD else 0
            return rank, [each.span() for each in found if len(each[0]) >= longest]
    return None


def _is_mostly_unspaced(said: Sequence[str]) -> bool:
    return sum(map(is_unspaced, said)) * 2 > len(said)
