"""Scorers whose judge places the answer on a scale from 0 to 1."""

from typing import Any

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.errors import InputError
from calibrant.llm.chat import ChatModel
from calibrant.llm.fencing import Block
from calibrant.llm.json_reply import UnusableReplyError
from calibrant.net.bodies import encode, excerpt
from calibrant.scorers.judged.base import JudgedScorer, Verdict, strict_object, text_option
from calibrant.scorers.judged.blocks import (
    answer_blocks,
    context_blocks,
    question_blocks,
    reference_blocks,
)
from calibrant.scorers.wording import NO_REFERENCE


class ScaledScorer(JudgedScorer):
    verdict_key = "score"
    typical_reply_tokens = 100
    # The form is described, not shown: a weak judge copies an example, and that is no verdict.
    reply_form = """\
Reply with one JSON object and nothing else. Reason first, in at most four sentences that name \
what decided the matter. Then give the score, a number from 0 to 1.
The object has two keys: "reasoning", your text, and then "score", the number."""
    # llama.cpp enforces an enum, but not the bounds of a fraction. The longest length stops
    # a small model from rambling up to the output cap.
    reply_schema = strict_object(
        reasoning={"type": "string", "maxLength": 1000},
        score={"type": "number", "enum": [0, *(step / 20 for step in range(1, 20)), 1]},
    )

    def _read(self, reply: dict[str, Any]) -> Verdict:
        score, reasoning = reply["score"], reply.get("reasoning") or ""
        if type(score) not in (int, float) or not 0 <= score <= 1:
            given = excerpt(encode(score), 40)
            raise UnusableReplyError(f"gives the score {given}, which is not a number from 0 to 1")
        if not isinstance(reasoning, str):
            reasoning = encode(reasoning).decode()
        return {"score": score, "reasoning": reasoning}


class Correctness(ScaledScorer):
    """A judge compares the answer's facts with the reference."""

    task = """\
You grade whether an answer to a question is correct. You are given the question, one or more \
references, and the answer. Each reference is a right answer on its own: agreeing with any one \
of them is enough. If the question is a conversation, the answer replies to its last message."""
    default_guidance = """\
Find what the answer finally commits to, and compare that with the references. Trust the \
references over your own knowledge. Compare meaning, not wording: a paraphrase, another \
language, another name for the same thing, or an equal number, unit or date is a match, as is \
an answer more precise than the reference. Added detail counts against the answer only if it \
contradicts a reference or is plainly false. Length, style and confidence earn nothing.

Levels:
1: It gives what the question asks for, in agreement with a reference, and nothing in it is wrong.
0.75: The main point is right, but a minor detail is wrong or missing.
0.5: An essential part is right, and another essential part is wrong or missing.
0.25: The main point is wrong or missing, though something that bears on it is right; or the \
right answer is one of several guesses.
0: It contradicts the references, answers something else, or gives no answer."""

    def skip_reason(self, case: Case) -> str | None:
        return None if reference_blocks(case) else NO_REFERENCE

    def _blocks(self, case: Case, answer: Answer) -> list[Block]:
        return question_blocks(case) + reference_blocks(case) + answer_blocks(answer)


class Relevance(ScaledScorer):
    """A judge rates how directly the answer addresses the question."""

    task = """\
You grade whether an answer is relevant to its question. You are given the question and the \
answer. If the question is a conversation, the answer replies to its last message, read in the \
light of those before it."""
    default_guidance = """\
Work out what the asker wants, then see how much of the answer serves that. Do not grade truth: \
a wrong answer to the question asked is relevant, and a true statement on another matter is \
not. A bare word or number can be fully relevant. A short courtesy, a needed caveat, or a \
request to clarify a question that is really ambiguous does not count against the answer.

Levels:
1: It addresses the question directly, and all of it serves the asker.
0.75: It addresses the question, with some padding or digression.
0.5: It addresses only part of the question, or buries the point in unrelated matter.
0.25: It is on the topic, but evades the question or answers a different one.
0: It is unrelated to the question, or empty."""

    def _blocks(self, case: Case, answer: Answer) -> list[Block]:
        return question_blocks(case) + answer_blocks(answer)


class ToneAlignment(ScaledScorer):
    """A judge rates the answer's tone against your guidelines."""

    task = """\
You grade whether the tone of an answer follows the guidelines below. You are given the \
question, so that you know the situation, and the answer. Only the answer's tone is graded."""
    default_guidance = """\
Check the answer's voice, formality, warmth and choice of words against each guideline that \
applies here, and name the words that break one. Do not grade whether the answer is true or \
complete, and do not add preferences of your own.

Levels (a value between two is allowed):
1: It follows every guideline that applies, throughout.
0.75: It follows them, but for a slip that few readers would notice.
0.5: It follows some and clearly departs from others, or its tone is uneven.
0.25: It mostly departs from them.
0: It is the opposite of the tone asked for, or does what a guideline expressly forbids."""

    def __init__(
        self,
        judge: ChatModel,
        *,
        guidelines: str | list[str] = "Courteous, professional and clear; never condescending.",
        guidance: str | None = None,
        extra_guidance: str | None = None,
    ) -> None:
        self._guidelines = text_option("guidelines", guidelines)
        super().__init__(judge, guidance=guidance, extra_guidance=extra_guidance)

    def _criteria(self) -> list[str]:
        return [f"Guidelines:\n{self._guidelines}"]

    def _blocks(self, case: Case, answer: Answer) -> list[Block]:
        return question_blocks(case) + answer_blocks(answer)


class Rubric(ScaledScorer):
    """A judge rates the answer against a criterion of your own."""

    task = """\
You grade an answer against the criterion below, and against nothing else. You are given the \
question, any references (right answers, which matter only if the criterion calls for them), \
and the answer."""
    default_guidance = """\
Find the evidence in the answer for and against the criterion. Qualities that the criterion \
does not mention, such as length or style, neither earn nor lose anything. If the criterion \
defines its own levels, use those, scaled so that its worst is 0 and its best is 1. If it is \
a plain yes or no, give 1 or 0.

Otherwise, the levels:
1: It meets the criterion in full.
0.75: It meets the criterion, with a minor lapse.
0.5: It meets about half of what the criterion asks.
0.25: It mostly fails the criterion.
0: It fails the criterion."""

    def __init__(
        self,
        judge: ChatModel,
        *,
        rubric: str | list[str],
        show_contexts: bool = False,
        guidance: str | None = None,
        extra_guidance: str | None = None,
    ) -> None:
        if not isinstance(show_contexts, bool):
            raise InputError("The option `show_contexts` is true or false.", field="show_contexts")
        self._rubric = text_option("rubric", rubric)
        self._show_contexts = show_contexts
        super().__init__(judge, guidance=guidance, extra_guidance=extra_guidance)

    def _criteria(self) -> list[str]:
        contexts = ["You are also given any contexts that were retrieved for the answer."]
        return [*contexts * self._show_contexts, f"Criterion:\n{self._rubric}"]

    def _blocks(self, case: Case, answer: Answer) -> list[Block]:
        contexts = context_blocks(answer) if self._show_contexts else []
        return question_blocks(case) + reference_blocks(case) + contexts + answer_blocks(answer)
