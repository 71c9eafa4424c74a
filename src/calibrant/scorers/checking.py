"""Checking claims against a text: by their words and, if asked, with a local NLI model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import Field

from calibrant.domain.case import Case, question_text
from calibrant.domain.score import Claim, reaches
from calibrant.domain.text import shortened
from calibrant.scorers.reading.statements import Statement, read_statements
from calibrant.scorers.reading.support import Grounds, Support
from calibrant.scorers.wording import listed, quoted

if TYPE_CHECKING:
    from calibrant.llm.local import Entailment, Inference

NliOption = Annotated[bool | str, Field(union_mode="left_to_right")]
"""True for the default model, or the name or folder of another."""

HOLDS_FROM = 0.7

# Small NLI models are overconfident: only a chance above about 0.98 tells much.
_SURENESS = 16
_WHILE_UNSURE = 0.1
_LOST_TO_DOUBT = 0.1
_LOST_TO_CONTRADICTION = 0.4
_LIKELY = 0.5
_QUESTION_CHARS = 1000


class Finding(NamedTuple):
    claim: Statement
    share: float
    reasoning: str
    is_contradicted: bool = False

    @property
    def holds(self) -> bool:
        return reaches(self.share, HOLDS_FROM)

    def as_claim(self) -> Claim:
        return Claim(text=self.claim.text, holds=self.holds, reasoning=self.reasoning)


class Checker:
    def __init__(self, nli: bool | str, folder: Path | None, *, subject: str, trust: float) -> None:
        """`subject` names the text in a reasoning.

        `trust` is how much of what the words leave open a sure entailment makes up for.
        """
        self._subject = subject
        self._trust = trust
        self._is_english_only = nli is True
        self._entailment: Entailment | None = None
        if nli is not False:
            from calibrant.llm import local

            self._entailment = local.Entailment(
                local.DEFAULT_ENTAILMENT if nli is True else nli, folder
            )

    @property
    def model_identity(self) -> Any:
        return self._entailment and self._entailment.model.identity

    async def check(
        self,
        claims: Sequence[Statement],
        grounds: Grounds,
        language: str,
        *,
        news_only: bool = False,
    ) -> list[Finding]:
        supports = [grounds.support(claim, news_only=news_only) for claim in claims]
        passages = [
            grounds.passages(support.places) if self._asks_model(claim, support, language) else []
            for claim, support in zip(claims, supports, strict=True)
        ]
        pairs = [
            (passage, claim.point)
            for claim, listed_passages in zip(claims, passages, strict=True)
            for passage in listed_passages
        ]
        inferences = iter(await self._entailment.infer(pairs) if self._entailment else ())
        return [
            self._finding(claim, support, [next(inferences) for _ in its_passages])
            for claim, support, its_passages in zip(claims, supports, passages, strict=True)
        ]

    async def lifted(self, share: float, premise: str, hypothesis: str, language: str) -> float:
        """A share, raised as far as the model finds that the premise entails the hypothesis."""
        if self._entailment is None or not self._can_read(hypothesis, language):
            return share
        [(entailment, _)] = await self._entailment.infer([(premise, hypothesis)])
        return self._lift(share, entailment)

    def _lift(self, share: float, entailment: float) -> float:
        belief = (1 - _WHILE_UNSURE) * entailment**_SURENESS + _WHILE_UNSURE * entailment
        return share + (1 - share) * self._trust * belief

    def _asks_model(self, claim: Statement, support: Support, language: str) -> bool:
        # A word or two is no hypothesis, and the words settle a number or name that differs.
        if self._entailment is None or support.conflict or claim.is_fragment:
            return False
        return self._can_read(claim.point, language)

    def _can_read(self, text: str, language: str) -> bool:
        """The default model finds that a Chinese sentence entails its own contradiction."""
        is_latin = 2 * len(text.encode("ascii", "ignore")) > len(text)
        return not self._is_english_only or (language == "english" and is_latin)

    def _finding(
        self, claim: Statement, support: Support, inferences: "list[Inference]"
    ) -> Finding:
        share, remarks = support.share, []
        is_contradicted = support.conflict is not None
        if support.conflict:
            remarks.append(f"{self._subject} says {support.conflict}")
        elif support.missing:
            remarks.append(f"{self._subject} lacks {listed([*map(quoted, support.missing)])}")
        if inferences:
            entailment = max(each.entailment for each in inferences)
            contradiction = min(inferences[0].contradiction, 1 - entailment)
            share = self._lift(share, entailment)
            share *= 1 - _LOST_TO_DOUBT * (1 - entailment)
            share *= 1 - _LOST_TO_CONTRADICTION * contradiction**_SURENESS
            # Such models also call a sentence on another subject a contradiction.
            is_contradicted = contradiction > _LIKELY and support.share > _LIKELY / 2
            verdict = "contradicted" if is_contradicted else "not entailed"
            remarks.append(f"the model finds it {'entailed' if entailment > _LIKELY else verdict}")
        if not remarks:
            where = "" if reaches(share, HOLDS_FROM) else ", but not together or in this form"
            remarks.append(f"{self._subject} has its words{where}")
        reasoning = "; ".join(remarks)
        return Finding(claim, share, f"{reasoning[0].upper()}{reasoning[1:]}.", is_contradicted)


def mean_share(findings: Sequence[Finding]) -> float:
    """Weighted by length, so that it does not matter where a text's sentences end."""
    total = sum(finding.claim.size for finding in findings)
    return round(sum(finding.share * finding.claim.size for finding in findings) / total, 4)


def shown(label: str, findings: Sequence[Finding]) -> str:
    """A sentence that quotes the claims; nothing if there are none."""
    quotes = [f"“{shortened(finding.claim.text, 200)}”" for finding in findings]
    return f" {label}: {listed(quotes)}" if findings else ""


def last_question(case: Case) -> str:
    question = case.question[-1:] if isinstance(case.question, list) else case.question
    return question_text(question)[-_QUESTION_CHARS:]


def stems_of(text: str, language: str) -> set[str]:
    return {stem for statement in read_statements(text, language) for stem in statement.stems}
