"""The one interface of a system."""

from typing import Protocol

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case


class System(Protocol):
    async def answer(self, case: Case) -> Answer:
        """Only the question may reach whatever answers: never a reference.

        Raises `CallError` if this test got no answer, `RunStoppedError` if no test can.
        """
