"""The one interface of a scorer."""

from abc import ABC, abstractmethod

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.score import Score


class Scorer(ABC):
    """Gives one answer a score from 0 to 1. Its constructor's arguments are its options."""

    grades_retrieval: bool = False
    """A scorer of retrieval reads the contexts, so it still applies to a refusal."""

    needs_contexts: bool = False
    """It is skipped for a system that does not report what it retrieved."""

    is_costly: bool = False
    """Its score takes money or real time, so it is stored before any further call is made."""

    @property
    def version(self) -> str:
        """Changes whenever the same answer could get another score."""
        return digest(type(self).__qualname__)

    def skip_reason(self, case: Case) -> str | None:
        """Why it cannot apply to this test, whatever the answer. Asked before any call."""
        return None

    @abstractmethod
    async def score(self, case: Case, answer: Answer) -> Score:
        """Called only where `skip_reason` gave None and any contexts it needs are reported."""
