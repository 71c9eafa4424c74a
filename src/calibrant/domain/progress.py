"""How long work tells of itself, without knowing who is listening."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass


@dataclass(slots=True)
class Progress:
    """Counters that the work keeps up to date, for a display to read at its own pace."""

    name: str
    total: int
    done: int = 0
    scored: int = 0
    score_sum: float = 0
    cost_usd: float | None = 0

    @property
    def score(self) -> float | None:
        return self.score_sum / self.scored if self.scored else None


class Listener:
    """Keeps notices and logs them. An interface overrides `show` and `watch`."""

    def __init__(self) -> None:
        self.notices: list[str] = []

    def notice(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)
            self.show(message)

    def notice_all(self, messages: Iterable[str]) -> None:
        for message in messages:
            self.notice(message)

    def show(self, message: str) -> None:
        logging.getLogger("calibrant").warning("%s", message)

    def step(self, activity: str) -> None:
        """Long work has moved on to this."""

    def watch(self, progress: Sequence[Progress]) -> AbstractContextManager[None]:
        """Entered for as long as the work goes on."""
        return nullcontext()
