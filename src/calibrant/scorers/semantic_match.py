"""The `semantic-match` scorer."""

import re
from pathlib import Path

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Claim, Score
from calibrant.scorers.base import Scorer
from calibrant.scorers.checking import (
    HOLDS_FROM,
    Checker,
    Finding,
    NliOption,
    last_question,
    mean_share,
    shown,
    stems_of,
)
from calibrant.scorers.reading.claims import read_claims
from calibrant.scorers.reading.overlap import ENOUGH, Overlap
from calibrant.scorers.reading.reply import Reply
from calibrant.scorers.reading.statements import Kind, Statement
from calibrant.scorers.reading.support import Grounds
from calibrant.scorers.wording import NO_REFERENCE, quoted

_REVISION = 3
_TRUST_IN_ENTAILMENT = 0.9
_LONGEST_PHRASE = 5
"""Words. A reference this short stands or falls as a whole."""
_QUESTION_CHARS = 300
_FIGURE_ALONE = 0.9
_ASKS_FOR_FIGURE = re.compile(
    r"\b(?:how (?:long|many|much|old|far|often|soon|fast|big|large|high|heavy)|wie (?:lange|viel))"
    r"|\A\W*(?:when|wann)\b|多[少久长大远]",
    re.IGNORECASE,
)
_VERDICT = re.compile(r"\W*(?:(yes|ja|是的)|no|nein|不是?)\s*(?:[,，.。!！:;–—]|\Z)", re.IGNORECASE)


class SemanticMatch(Scorer):
    """The answer says what a reference says, by its words or a local model."""

    def __init__(self, nli: NliOption = False, folder: Path | None = None) -> None:
        self._checker = Checker(nli, folder, subject="the answer", trust=_TRUST_IN_ENTAILMENT)
        self.is_costly = nli is not False

    @property
    def version(self) -> str:
        return digest(["semantic-match", _REVISION, self._checker.model_identity])

    def skip_reason(self, case: Case) -> str | None:
        return None if any(map(str.strip, case.references)) else NO_REFERENCE

    async def score(self, case: Case, answer: Answer) -> Score:
        reply = Reply(answer.text, last_question(case))
        asked = stems_of(reply.question, reply.language)
        grounds = Grounds(read_claims(answer.text, reply.language), asked)
        scores = []
        for reference in filter(str.strip, case.references):
            scores.append(await self._against(reference, reply, grounds, asked))
            if scores[-1].score == 1:
                break
        return max(scores, key=lambda score: score.score or 0)

    async def _against(
        self, reference: str, reply: Reply, grounds: Grounds, asked: set[str]
    ) -> Score:
        ours, theirs = _verdict(reply.text), _verdict(reference)
        if None not in (ours, theirs) and ours != theirs:
            said, wanted = ("yes", "no") if ours else ("no", "yes")
            return _as_a_whole(reference, 0, f"The answer says {said}, and the reference {wanted}.")
        parts = read_claims(reference, reply.language)
        if ours is not None and ours == theirs:
            # "Yes" says all that "Yes, returns are free" says to "Are returns free?"
            parts = [part for part in parts if not part.stems <= asked]
            if not parts:
                return _as_a_whole(reference, 1, "The answer gives the reference's yes or no.")
        if _is_phrase(parts):
            if theirs is not None and parts:
                reference = parts[0].point
            return await self._against_phrase(reference, parts, reply, grounds)
        findings = await self._checker.check(parts, grounds, reply.language, news_only=True)
        if _ASKS_FOR_FIGURE.search(reply.question):
            stems = {
                stem for each in read_claims(reply.text, reply.language) for stem in each.stems
            }
            findings = [_by_figure(finding, stems, asked) for finding in findings]
        return _in_parts(findings)

    async def _against_phrase(
        self, reference: str, parts: list[Statement], reply: Reply, grounds: Grounds
    ) -> Score:
        """The rules of `answer-match` know best what may vary in a name, a figure or a date."""
        if reply.contains(reference):
            return _as_a_whole(reference, 1, f"The answer contains {quoted(reference)}.")
        if parts and (conflict := grounds.other_measure(parts[0])):
            return _as_a_whole(reference, 0, f"The answer says {conflict}.")
        match = Overlap(reply).match(reference)
        share, reasoning = match or (0.0, f"The answer does not contain {quoted(reference)}.")
        share = _on_our_scale(share)
        # A phrase is a statement only as the answer to its question.
        places = grounds.support(parts[0]).places if parts else []
        for passage in grounds.passages(places)[-1:]:
            premise, hypothesis = (f"{_as_asked(reply)} {text}" for text in (passage, reference))
            by_words, share = (
                share,
                await self._checker.lifted(share, premise, hypothesis, reply.language),
            )
            if by_words < HOLDS_FROM <= share:
                reasoning = f"The model finds that the answer means {quoted(reference)}."
        return _as_a_whole(reference, share, reasoning)


def _by_figure(finding: Finding, said: set[str], asked: set[str]) -> Finding:
    """To "How long?", "30 days" gives a whole sentence, if the answer adds nothing of its own."""
    part = finding.claim
    figures = set()
    for at, unit in enumerate(part.units):
        if unit.kind is Kind.NUMBER and unit.stem not in asked:
            around = part.units[max(at - 1, 0) : at + 4]
            measure = unit.measure.word if unit.measure else ""
            figures |= {unit.stem, *(each.stem for each in around if each.word == measure)}
    is_given = figures and figures - asked <= said <= part.stems | asked
    if not is_given or finding.is_contradicted or finding.share >= _FIGURE_ALONE:
        return finding
    return Finding(part, _FIGURE_ALONE, "The answer gives the figure that was asked for.")


def _as_asked(reply: Reply) -> str:
    question = reply.question[-_QUESTION_CHARS:].strip()
    return f"{question}?" if question[-1:].isalnum() else question


def _verdict(text: str) -> bool | None:
    """The yes or no that a text opens with."""
    found = _VERDICT.match(text)
    return None if found is None else found[1] is not None


def _is_phrase(parts: list[Statement]) -> bool:
    if not any(part.units for part in parts):
        return True
    return len(parts) == 1 and _word_count(parts[0]) <= _LONGEST_PHRASE


def _word_count(part: Statement) -> float:
    return sum(unit.weight for unit in part.units) + len(part.little_words)


def _on_our_scale(share: float) -> float:
    """What is enough for `answer-match` is where a claim starts to hold here."""
    if share < ENOUGH:
        return share
    return HOLDS_FROM + (1 - HOLDS_FROM) * (share - ENOUGH) / (1 - ENOUGH)


def _as_a_whole(reference: str, share: float, reasoning: str) -> Score:
    claim = Claim(text=reference, holds=share >= HOLDS_FROM, reasoning=reasoning)
    return Score(score=round(share, 4), reasoning=reasoning, claims=[claim])


def _in_parts(findings: list[Finding]) -> Score:
    failed = [finding for finding in findings if not finding.holds]
    return Score(
        score=mean_share(findings),
        reasoning=f"The answer gives {len(findings) - len(failed)} of {len(findings)} parts of the "
        "reference."
        + shown("Contradicted", [finding for finding in failed if finding.is_contradicted])
        + shown("Missing", [finding for finding in failed if not finding.is_contradicted]),
        claims=[finding.as_claim() for finding in findings],
    )
