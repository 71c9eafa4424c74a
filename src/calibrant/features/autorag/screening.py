"""A free score of retrieval, for tests that have a reference but name no source."""

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.score import Score
from calibrant.domain.suite import ScorerSpec
from calibrant.domain.text import words
from calibrant.scorers.base import Scorer
from calibrant.scorers.wording import NO_REFERENCE

REFERENCE_IN_CONTEXT = ScorerSpec(type=f"{__name__}:ReferenceInContext", key="reference-in-context")


class ReferenceInContext(Scorer):
    """The largest share of a reference's words that one context holds."""

    grades_retrieval = True
    needs_contexts = True

    def skip_reason(self, case: Case) -> str | None:
        return None if any(map(words, case.references)) else NO_REFERENCE

    async def score(self, case: Case, answer: Answer) -> Score:
        references = [set(each) for each in map(words, case.references) if each]
        contexts = [set(words(context.text)) for context in answer.contexts or ()]
        shares = (len(each & context) / len(each) for each in references for context in contexts)
        return Score(score=max(shares, default=0))
