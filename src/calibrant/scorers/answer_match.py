"""The `answer-match` scorer."""

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, question_text
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.scorers.base import Scorer
from calibrant.scorers.matching import Reply
from calibrant.scorers.wording import NO_REFERENCE

_REVISION = 1


class AnswerMatch(Scorer):
    """The answer contains a reference, allowing for inflection, accents, numbers and dates."""

    @property
    def version(self) -> str:
        return digest(["answer-match", _REVISION])

    def skip_reason(self, case: Case) -> str | None:
        return None if any(map(str.strip, case.references)) else NO_REFERENCE

    async def score(self, case: Case, answer: Answer) -> Score:
        question = case.question[-1:] if isinstance(case.question, list) else case.question
        reply = Reply(answer.text, question_text(question))
        match = reply.best_match([each for each in case.references if each.strip()])
        return Score(score=match.score, reasoning=match.reasoning)
