"""Reuses a system's answers, for callers who ask for that."""

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.release import Setup
from calibrant.llm.protocols import Cache


class AnswerCache:
    """Keyed by the system's whole setup, the question and the repeat."""

    def __init__(self, cache: Cache, system: Setup) -> None:
        self._cache = cache
        self._system = system.digest

    def get(self, case: Case, repeat: int) -> Answer | None:
        kept = self._cache.get(self._key(case, repeat))
        return None if kept is None else Answer.model_validate_json(kept)

    def put(self, case: Case, answer: Answer) -> None:
        unpaid = answer.model_copy(update={"cost_usd": 0.0})
        self._cache.put(self._key(case, answer.repeat), unpaid.model_dump_json())

    def _key(self, case: Case, repeat: int) -> str:
        return f"answer:{self._system}:{digest(case.question)}:{repeat}"
