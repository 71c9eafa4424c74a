"""The `regex` scorer."""

import asyncio

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.errors import InputError
from calibrant.scorers.base import Scorer
from calibrant.scorers.patterns import SEARCH_SECONDS, TOO_SLOW, compile_pattern
from calibrant.scorers.wording import quoted

_REVISION = 1
_INLINE_SECONDS = 0.005


class RegexMatch(Scorer):
    """A regular expression matches somewhere in the answer or, negated, nowhere."""

    def __init__(self, pattern: str, negate: bool = False, case_sensitive: bool = True) -> None:
        if not pattern:
            raise InputError("an empty `pattern` matches every answer. Write one.", field="pattern")
        self._pattern = compile_pattern(pattern, case_sensitive=case_sensitive)
        self._negate = negate
        self._options = [pattern, negate, case_sensitive]

    @property
    def version(self) -> str:
        return digest(["regex", _REVISION, self._options])

    async def score(self, case: Case, answer: Answer) -> Score:
        try:
            found = await self._search(answer.text)
        except TimeoutError:
            return Score.failed(TOO_SLOW)
        pattern = quoted(self._pattern.pattern)
        if found is None:
            return Score(score=float(self._negate), reasoning=f"Nothing matches {pattern}.")
        forbidden = "the forbidden pattern " if self._negate else ""
        return Score(
            score=float(not self._negate),
            reasoning=f"{quoted(found)} matches {forbidden}{pattern}.",
        )

    async def _search(self, text: str) -> str | None:
        try:
            found = self._pattern.search(text, timeout=_INLINE_SECONDS)
        except TimeoutError:  # a slow search moves to a thread, so that calls in flight go on
            found = await asyncio.to_thread(
                self._pattern.search, text, concurrent=True, timeout=SEARCH_SECONDS
            )
        return None if found is None else found[0]
