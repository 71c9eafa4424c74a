"""The `Ledger` protocol for one run."""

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

    async def reserve(self, worst_case_usd: float | None) -> None:
        if self.budget and worst_case_usd is not None:
            await self.budget.reserve(worst_case_usd)
        if self.is_closed:
            self.settle(worst_case_usd, 0)
            raise RunStoppedError("The run is stopping.")

    def settle(self, worst_case_usd: float | None, cost_usd: float | None) -> None:
        if self.budget and worst_case_usd is not None:
            self.budget.settle(worst_case_usd, worst_case_usd if cost_usd is None else cost_usd)
        if cost_usd is None or self.spent_usd is None:
            self.spent_usd = None
        else:
            self.spent_usd += cost_usd
