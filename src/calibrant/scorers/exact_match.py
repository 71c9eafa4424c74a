"""The `exact-match` scorer."""

import unicodedata

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.scorers.base import Scorer
from calibrant.scorers.wording import NO_REFERENCE, listed, quoted

_REVISION = 1


class ExactMatch(Scorer):
    """The answer is a reference, character for character, apart from the space around it."""

    def __init__(self, case_sensitive: bool = True) -> None:
        self._case_sensitive = case_sensitive

    @property
    def version(self) -> str:
        return digest(["exact-match", _REVISION, self._case_sensitive])

    def skip_reason(self, case: Case) -> str | None:
        return None if case.references else NO_REFERENCE

    async def score(self, case: Case, answer: Answer) -> Score:
        given = _composed(answer.text)
        references = [_composed(reference) for reference in case.references]
        same_letters = [each for each in references if each.casefold() == given.casefold()]
        if given in references or (same_letters and not self._case_sensitive):
            return Score(score=1, reasoning=f"The answer is {quoted(given)}, as expected.")
        reasoning = f"Expected {listed([*map(quoted, references)])}; got {quoted(given)}."
        if same_letters:
            reasoning += " Only the letter case differs; `case_sensitive: false` accepts that."
        return Score(score=0, reasoning=reasoning)


def _composed(text: str) -> str:
    """An accent is the same accent whether it is one code point or two."""
    return unicodedata.normalize("NFC", text.strip())
