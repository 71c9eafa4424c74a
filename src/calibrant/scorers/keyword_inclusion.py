"""The `keyword-inclusion` scorer."""

import re
from collections.abc import Sequence

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.domain.text import words
from calibrant.errors import InputError
from calibrant.scorers.base import Scorer
from calibrant.scorers.reading.reply import Reply
from calibrant.scorers.wording import NO_REFERENCE, listed, quoted

_REVISION = 1
_BETWEEN_KEYWORDS = re.compile(r"[\s;|，、；。！？]+|(?<!\d),|,(?!\d)")


class KeywordInclusion(Scorer):
    """The share of the keywords that the answer has: those given, or the words of a reference."""

    def __init__(self, keywords: Sequence[str] | str | None = None) -> None:
        given = keywords.split(",") if isinstance(keywords, str) else keywords or ()
        self._keywords = list(dict.fromkeys(each.strip() for each in given if each.strip()))
        if keywords is not None and not self._keywords:
            raise InputError(
                "`keywords` is empty. List some, or leave it out to use the references.",
                field="keywords",
            )

    @property
    def version(self) -> str:
        return digest(["keyword-inclusion", _REVISION, sorted(self._keywords)])

    def skip_reason(self, case: Case) -> str | None:
        return None if self._keywords or any(map(str.strip, case.references)) else NO_REFERENCE

    async def score(self, case: Case, answer: Answer) -> Score:
        reply = Reply(answer.text, question="")
        if self._keywords:
            return _share_present(self._keywords, reply)
        scores = (
            Score(score=1, reasoning=f"The answer has all of {quoted(reference)}.")
            if reply.contains(reference, even_if_denied=True)
            else _share_present(_keywords_of(reference, reply.stop_words), reply)
            for reference in case.references
            if reference.strip()
        )
        return max(scores, key=lambda each: each.score or 0)


def _keywords_of(reference: str, stop_words: frozenset[str]) -> list[str]:
    pieces = (piece.strip("\"'()[]:!?").rstrip(".") for piece in _BETWEEN_KEYWORDS.split(reference))
    telling = {piece.lower(): piece for piece in pieces if not stop_words.issuperset(words(piece))}
    return list(telling.values()) or [reference]


def _share_present(keywords: Sequence[str], reply: Reply) -> Score:
    missing = [each for each in keywords if not reply.contains(each, even_if_denied=True)]
    if not missing:
        return Score(score=1, reasoning=f"The answer has {listed([*map(quoted, keywords)])}.")
    found = len(keywords) - len(missing)
    reasoning = f"{found} of {len(keywords)} keywords. Missing: {listed([*map(quoted, missing)])}."
    return Score(score=found / len(keywords), reasoning=reasoning)
