"""What the scorers that hold the contexts against a test's sources have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from calibrant.domain.answer import Answer, Context
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Score
from calibrant.errors import InputError
from calibrant.scorers.base import Scorer
from calibrant.scorers.sources import Source, has_source, namesake_of, sources_of
from calibrant.scorers.wording import NO_SOURCE, listed, percent, spell_alike

_REVISION = 1


class Retrieved:
    """Some contexts, and what they hold of each source."""

    def __init__(self, sources: Sequence[Source], contexts: Sequence[Context]) -> None:
        self.contexts = contexts
        self.gains = {source: source.gains(contexts) for source in sources}
        self.shares = {source: source.share(gains) for source, gains in self.gains.items()}

    def account(self) -> str:
        """What was found and where; or else what is missing, and what came in its place."""
        missing = [
            f"{source.label} (only {percent(share)} of it)" if share else source.label
            for source, share in self.shares.items()
            if share < 1
        ]
        count = len(self.contexts)
        if not missing and count == 1:
            return f"Retrieved {listed([source.label for source in self.gains])}."
        if not missing:
            places = [
                f"{source.label} in {_places([at for at, gain in gains.items() if gain])}"
                for source, gains in self.gains.items()
            ]
            return f"Retrieved {listed(places)}, of {count}."
        names = dict.fromkeys(name for each in self.contexts if (name := each.doc or each.id))
        instead = listed(list(names)) or f"{count or 'no'} context{'s' * (count != 1)}"
        return f"Not in the context: {listed(missing)}. The system found {instead}."


class RetrievalScorer(Scorer):
    grades_retrieval = True
    needs_contexts = True
    name: ClassVar[str]

    def __init__(self, k: int | None = None) -> None:
        if k is not None and k < 1:
            raise InputError("`k` is how many contexts count, so it is 1 or more.", field="k")
        self._k = k

    @property
    def version(self) -> str:
        return digest([self.name, _REVISION, self._k])

    def skip_reason(self, case: Case) -> str | None:
        return None if has_source(case) else NO_SOURCE

    async def score(self, case: Case, answer: Answer) -> Score:
        contexts = (answer.contexts or [])[: self._k]
        sources = sources_of(case, contexts)
        if not sources:
            return Score.skipped(_why_not_checkable(case))
        retrieved = Retrieved(sources, contexts)
        reasoning = self._explain(retrieved)
        if not case.passages and (namesake := namesake_of(case, contexts)):
            reasoning = f"{spell_alike(namesake, case.doc)} {reasoning}"
        # The parts of one source can add up to a hair more or less than the whole.
        return Score(score=round(self._measure(retrieved), 12), reasoning=reasoning)

    @abstractmethod
    def _measure(self, retrieved: Retrieved) -> float: ...

    def _explain(self, retrieved: Retrieved) -> str:
        return retrieved.account()


def _places(positions: Sequence[int]) -> str:
    numbers = [str(position + 1) for position in positions]
    return f"context {numbers[0]}" if len(numbers) == 1 else f"contexts {' + '.join(numbers)}"


def _why_not_checkable(case: Case) -> str:
    if case.doc or case.context_ids:
        wanted = "`id`" if not case.doc else "`doc` and `span`" if case.span else "`doc`"
        return (
            f"the contexts are bare text; have the system report each one's {wanted}, "
            "or quote the source under the test's `passages`"
        )
    return (
        "the test's passages or the contexts have no text; have the system report each context's "
        "`text`, or give the test `context_ids`"
    )
