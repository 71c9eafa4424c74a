"""Scorers whose judge lists claims and checks each. The score is the share that hold."""

from typing import Any, ClassVar

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.score import Claim
from calibrant.llm.fencing import Block
from calibrant.llm.json_reply import UnusableReplyError
from calibrant.scorers.judged.base import JudgedScorer, Verdict, strict_object
from calibrant.scorers.judged.blocks import (
    answer_blocks,
    context_blocks,
    question_blocks,
    reference_blocks,
)
from calibrant.scorers.wording import NO_REFERENCE

_MOST_CLAIMS = 30


def _schema(fewest_claims: int) -> dict[str, Any]:
    text = {"type": "string", "maxLength": 400}
    claim = strict_object(claim=text, reasoning=text, holds={"type": "boolean"})
    return strict_object(
        claims={
            "type": "array",
            "items": claim,
            "minItems": fewest_claims,
            "maxItems": _MOST_CLAIMS,
        }
    )


class ClaimScorer(JudgedScorer):
    verdict_key = "claims"
    typical_reply_tokens = 300
    reply_form = f"""\
Reply with one JSON object and nothing else. For each claim, state it in a short sentence, give \
your reasoning in another, and then say whether it holds. List each claim once, and at most \
{_MOST_CLAIMS}: if there are more, join related ones, and leave none out.
The object has one key, "claims": a list of objects, each with "claim" (text), "reasoning" (text) \
and "holds" (true or false)."""
    reply_schema = _schema(fewest_claims=1)

    tally: ClassVar[str]
    """Completes "2 of 3 ..."."""
    failed_label: ClassVar[str]

    def _read(self, reply: dict[str, Any]) -> Verdict:
        listed = reply["claims"]
        if not isinstance(listed, list):
            raise UnusableReplyError("does not give its claims as a list")
        if not listed:
            return self._without_claims()
        claims = [_claim(entry) for entry in listed]
        failed = [f"“{claim.text}”" for claim in claims if not claim.holds]
        held = len(claims) - len(failed)
        reasoning = f"{held} of {len(claims)} {self.tally}."
        if failed:
            reasoning += f" {self.failed_label}: {'; '.join(failed)}"
        return {"score": held / len(claims), "reasoning": reasoning, "claims": claims}

    def _without_claims(self) -> Verdict:
        raise UnusableReplyError("lists no claims")


def _claim(entry: Any) -> Claim:
    if not isinstance(entry, dict) or not isinstance(entry.get("holds"), bool):
        raise UnusableReplyError("has a claim without a verdict of true or false")
    text = entry.get("claim")
    if not isinstance(text, str) or not text.strip():
        raise UnusableReplyError("has a verdict without a claim")
    return Claim(text=text, holds=entry["holds"], reasoning=str(entry.get("reasoning") or ""))


class Completeness(ClaimScorer):
    """A judge lists the points that an answer must cover, and checks each."""

    tally = "required points are covered"
    failed_label = "Missing"
    task = """\
You check whether an answer covers all that it should. You are given the question, any \
references, and the answer. List the points that a complete answer must cover, each as a claim. \
A claim holds if the answer covers it. There is always at least one."""
    default_guidance = """\
Settle the points before you weigh the answer, and never draw them from it. With a reference, \
they are its separate facts or steps that the question calls for, and any explicit instruction \
in the question; leave out its asides. Several references are alternatives: use only the one \
closest to the answer. With no reference, the points are the question's own demands: each thing \
that it asks, and each instruction on content or form. Invent no further demands. A question \
with one short answer has one point.

Covered: the answer states the point in any words or language, or carries out the instruction.
Not covered: the answer omits it, only hints at it, or contradicts it.
Extra content in the answer changes nothing."""

    def _blocks(self, case: Case, answer: Answer) -> list[Block]:
        return question_blocks(case) + reference_blocks(case) + answer_blocks(answer)


class Faithfulness(ClaimScorer):
    """A judge lists the answer's claims, and checks each against the retrieved contexts."""

    needs_contexts = True
    reply_schema = _schema(fewest_claims=0)
    tally = "claims are supported by the contexts"
    failed_label = "Unsupported"
    task = """\
You check whether an answer keeps to its sources. You are given the question, the contexts \
that were retrieved (perhaps none), and the answer. List the factual claims that the answer \
makes. A claim holds if the contexts support it. If the answer makes none, the list is empty."""
    default_guidance = """\
Make each claim one fact that stands on its own, with names in place of pronouns. Read a bare \
word or number as a claim that it answers the question. Greetings, questions, offers of help \
and admissions of not knowing are not claims.

Supported: the contexts state it, in any words or language, or it follows from them by a \
direct step such as arithmetic.
Not supported: the contexts contradict it or are silent on it, or it is broader, more exact or \
more certain than they are. Use the contexts alone: a claim that you know to be true is still \
unsupported if they do not give it."""

    def _blocks(self, case: Case, answer: Answer) -> list[Block]:
        return [*question_blocks(case), *context_blocks(answer), ("answer", answer.text)]

    def _without_judge(self, answer: Answer) -> Verdict | None:
        return None if answer.text.strip() else self._without_claims()

    def _without_claims(self) -> Verdict:
        return {"status": "skipped", "reasoning": "The answer makes no claim to check."}


class ContextRecall(ClaimScorer):
    """A judge lists the reference's claims, and checks that retrieval found each."""

    grades_retrieval = True
    needs_contexts = True
    tally = "claims of the reference are in the contexts"
    failed_label = "Not retrieved"
    task = """\
You check whether a search found what is needed to answer a question. You are given the \
question, one or more references (right answers), and the contexts that the search retrieved. \
List the factual claims of the reference. A claim holds if the contexts support it. There is \
always at least one."""
    default_guidance = """\
Make each claim one fact that stands on its own, with names in place of pronouns. Read a bare \
word or number as a claim that it answers the question. Several references are alternatives: \
use only the one that the contexts support best.

Supported: a reader of the contexts alone could state the claim, because they give it in any \
words or language, or it follows from them by a direct step.
Not supported: the contexts are silent on it, contradict it, or only mention the same words or \
topic. Do not fill gaps from your own knowledge. Unrelated contexts change nothing."""

    def skip_reason(self, case: Case) -> str | None:
        return None if reference_blocks(case) else NO_REFERENCE

    def _blocks(self, case: Case, answer: Answer) -> list[Block]:
        return question_blocks(case) + reference_blocks(case) + context_blocks(answer)

    def _without_judge(self, answer: Answer) -> Verdict | None:
        if not answer.contexts:
            return {"score": 0, "reasoning": "Nothing was retrieved."}
        if not any(context.text.strip() for context in answer.contexts):
            return {"status": "skipped", "reasoning": "The contexts were reported without text."}
        return None
