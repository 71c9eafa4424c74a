"""Grading one answer with a scorer that needs no model."""

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.score import Score
from calibrant.domain.suite import ScorerSpec
from calibrant.scorers.registry import build_scorer


def no_judge(reference):
    raise AssertionError("a judge was asked for")


def build(kind, folder=None, **options):
    return build_scorer(ScorerSpec(type=kind, **options), judge_for=no_judge, folder=folder)


async def grade(scorer, answer, *references, question="Well?", **fields):
    """`answer` is text or an Answer; `fields` are the test's."""
    case = Case(question=question, references=list(references), **fields)
    if reason := scorer.skip_reason(case):
        return Score.skipped(reason)
    return await scorer.score(case, Answer(text=answer) if isinstance(answer, str) else answer)
