"""The `grounded` scorer."""

from functools import lru_cache
from pathlib import Path

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.scorers.base import Scorer
from calibrant.scorers.checking import (
    Checker,
    NliOption,
    last_question,
    mean_share,
    shown,
    stems_of,
)
from calibrant.scorers.reading.claims import read_claims
from calibrant.scorers.reading.statements import read_statements
from calibrant.scorers.reading.support import Grounds
from calibrant.scorers.reading.terms import language_of

_REVISION = 3
_TRUST_IN_ENTAILMENT = 0.5

# The same passages come back for related questions, and for every repeat.
_read_context = lru_cache(maxsize=64)(read_statements)


class Grounded(Scorer):
    """The retrieved contexts support each sentence of the answer, by its words or a local model."""

    needs_contexts = True

    def __init__(self, nli: NliOption = False, folder: Path | None = None) -> None:
        self._checker = Checker(nli, folder, subject="the context", trust=_TRUST_IN_ENTAILMENT)
        self.is_costly = nli is not False

    @property
    def version(self) -> str:
        return digest(["grounded", _REVISION, self._checker.model_identity])

    async def score(self, case: Case, answer: Answer) -> Score:
        contexts = answer.contexts or []
        texts = [context.text for context in contexts if context.text.strip()]
        if not texts and any(context.id or context.doc for context in contexts):
            return Score.skipped("The contexts were reported without text.")
        language = language_of(" ".join(text[:200] for text in (answer.text, *texts[:1])))
        claims = read_claims(answer.text, language)
        if not claims:
            return Score.skipped("The answer makes no claim to check.")
        grounds = Grounds(
            [statement for text in texts for statement in _read_context(text, language)],
            stems_of(last_question(case), language),
        )
        findings = await self._checker.check(claims, grounds, language)
        unsupported = [finding for finding in findings if not finding.holds]
        tally = (
            f"The contexts support {len(findings) - len(unsupported)} of {len(findings)} claims."
        )
        return Score(
            score=mean_share(findings),
            reasoning=(tally if texts else "Nothing was retrieved.")
            + shown("Unsupported", unsupported),
            claims=[finding.as_claim() for finding in findings],
        )
