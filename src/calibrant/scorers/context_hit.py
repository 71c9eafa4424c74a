"""The `context-hit` scorer."""

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.scorers.base import Scorer
from calibrant.scorers.sources import has_source, sources_of
from calibrant.scorers.wording import listed

_REVISION = 1


class ContextHit(Scorer):
    """The share of the test's sources that the retrieved contexts hold."""

    grades_retrieval = True
    needs_contexts = True

    @property
    def version(self) -> str:
        return digest(["context-hit", _REVISION])

    def skip_reason(self, case: Case) -> str | None:
        return None if has_source(case) else "the test has no doc, context ids or passages"

    async def score(self, case: Case, answer: Answer) -> Score:
        contexts = answer.contexts or []
        sources = sources_of(case, contexts)
        if not sources:
            return Score.skipped(
                "the contexts have no doc or id; have the system report them, "
                "or give the test `passages`"
            )
        missing = [source for source in sources if not source.is_found_in(contexts)]
        if not missing:
            return Score(score=1, reasoning=f"Retrieved {listed([s.label for s in sources])}.")
        labels = [
            f"{source.label} (only a part)" if any(map(source.matches, contexts)) else source.label
            for source in missing
        ]
        names = list(dict.fromkeys(name for each in contexts if (name := each.doc or each.id)))
        retrieved = listed(names) or f"{len(contexts) or 'no'} context{'s' * (len(contexts) != 1)}"
        return Score(
            score=1 - len(missing) / len(sources),
            reasoning=f"Not retrieved: {listed(labels)}. The system found {retrieved}.",
        )
