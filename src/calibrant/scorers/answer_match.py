"""The `answer-match` scorer."""

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, question_text
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.scorers.base import Scorer
from calibrant.scorers.reading.overlap import Overlap
from calibrant.scorers.reading.reply import Reply
from calibrant.scorers.wording import NO_REFERENCE, listed, quoted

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
        references = [each for each in case.references if each.strip()]
        for reference in references:
            if reply.contains(reference):
                return Score(score=1, reasoning=f"The answer contains {quoted(reference)}.")
        partial = [match for match in map(Overlap(reply).match, references) if match]
        if not partial:
            wanted = listed([*map(quoted, references)])
            verb = "does not contain" if len(references) == 1 else "contains none of"
            return Score(score=0, reasoning=f"The answer {verb} {wanted}.")
        best = max(partial, key=lambda match: match.score)
        return Score(score=round(best.score, 4), reasoning=best.reasoning)
