"""The `Ledger` protocol for one run."""

import threading

from calibrant.errors import RunStoppedError
from calibrant.store.budget import Budget


class RunLedger:
    """Adds up what a run's calls cost, and keeps them within its budget if it has one."""

    def __init__(self) -> None:
        self.budget: Budget | None = None
        self.is_closed = False
        """Once closed it admits no call, not even one that was already waiting its turn."""
        self.spent_usd: float | None = 0.0
        """None once a call had no known price."""
        self._taken_usd = 0.0
        self._taking = threading.Lock()

    async def reserve(self, worst_case_usd: float | None) -> None:
        if self.budget and worst_case_usd is not None:
            await self.budget.reserve(worst_case_usd)
        if self.is_closed:
            self.settle(worst_case_usd, 0)
            raise RunStoppedError("The run is stopping.")

    def settle(self, worst_case_usd: float | None, cost_usd: float | None) -> None:
        if self.budget and worst_case_usd is not None:
            self.budget.settle(worst_case_usd, worst_case_usd if cost_usd is None else cost_usd)
        self.spent_usd = add_costs(self.spent_usd, cost_usd)

    def take_unrecorded(self) -> float | None:
        """What was spent since it was last asked, for one of the run's leases to record."""
        with self._taking:
            if (spent := self.spent_usd) is None:
                return None
            taken, self._taken_usd = self._taken_usd, spent
            return spent - taken


def add_costs(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first + second
