"""What calls use and cost: ahead of time, at worst, and as reported."""

from typing import NamedTuple

from calibrant.domain.model import Price, Rates
from calibrant.llm.protocols import Ledger

TYPICAL_BYTES_PER_TOKEN = 4


class Usage(NamedTuple):
    input_tokens: int
    """All of the input, the two cached parts included."""
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class Forecast(NamedTuple):
    """One call. The costs are None if the price is unknown; all but the worst case is a guess."""

    cost_usd: float | None
    max_cost_usd: float | None
    seconds: float
    output_tokens: int


def cost_of(price: Price, usage: Usage) -> float:
    rates: Rates = price
    if price.tiers and (reached := [t for t in price.tiers if usage.input_tokens > t.above]):
        rates = max(reached, key=lambda tier: tier.above)
    total = usage.input_tokens * rates.input + usage.output_tokens * rates.output
    if rates.cache_read is not None:
        total += usage.cache_read_tokens * (rates.cache_read - rates.input)
    if rates.cache_write is not None:
        total += usage.cache_write_tokens * (rates.cache_write - rates.input)
    return total / 1e6


def worst_cost_of(price: Price, input_tokens: int, output_tokens: int) -> float:
    """The most that a call with at most these many tokens can cost."""
    possible: list[Rates] = [price, *(tier for tier in price.tiers if input_tokens > tier.above)]
    worst = 0.0
    for rates in possible:
        input_rate = max(rates.input, rates.cache_write or 0, rates.cache_read or 0)
        worst = max(worst, input_tokens * input_rate + output_tokens * rates.output)
    return worst / 1e6


class Bill:
    """Carries one piece of work's requests through the ledger, one at a time, and adds them up."""

    __slots__ = ("_ledger", "_price", "_worst_case", "cost_usd")

    def __init__(self, price: Price | None, ledger: Ledger | None) -> None:
        self._price = price
        self._ledger = ledger
        self._worst_case: float | None = None
        self.cost_usd: float | None = 0.0
        """Lost tries included. None once a request of unknown price may have been billed."""

    def expect_at_most(self, input_tokens: int, output_tokens: int) -> None:
        if self._price is not None:
            self._worst_case = worst_cost_of(self._price, input_tokens, output_tokens)

    async def reserve(self) -> None:
        if self._ledger is not None:
            await self._ledger.reserve(self._worst_case)

    def release(self, *, maybe_billed: bool) -> None:
        self._settle(self._worst_case if maybe_billed else 0.0)

    def charge(self, usage: Usage | None) -> None:
        if usage is None or self._price is None:
            self._settle(self._worst_case)
        else:
            self._settle(cost_of(self._price, usage))

    def _settle(self, cost: float | None) -> None:
        self.cost_usd = None if cost is None or self.cost_usd is None else self.cost_usd + cost
        if self._ledger is not None:
            self._ledger.settle(self._worst_case, cost)
