"""What a model is handed to keep to a budget, and to avoid paying twice."""

from typing import Protocol


class Ledger(Protocol):
    """Every `reserve` that returns is followed by exactly one `settle`."""

    async def reserve(self, worst_case_usd: float | None) -> None:
        """Wait until this much fits under the cap. None means that the price is unknown.

        Raises `BudgetError` if it does not fit and no call is left in flight.
        """

    def settle(self, worst_case_usd: float | None, cost_usd: float | None) -> None:
        """Exchange a reservation for what the call cost: 0 if it was certainly not billed."""


class Cache(Protocol):
    def get(self, key: str) -> str | None: ...

    def put(self, key: str, value: str) -> None: ...
