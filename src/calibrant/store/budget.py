"""A cap on spending that holds at any concurrency, across processes and across crashes.

A process draws money from the budget's row before it reserves any for a call, and gives back
what is left when it ends. If it dies, what it drew stays counted as spent, since its calls in
flight may have been billed.
"""

import asyncio
import math
from collections import deque
from collections.abc import Sequence
from typing import Self

from sqlalchemy import insert, select, update

from calibrant.domain.record import new_id
from calibrant.errors import BudgetError
from calibrant.store.database import Database
from calibrant.store.runs import StoredRun
from calibrant.store.tables import budgets, runs

MICRO_DOLLARS = 1_000_000


def _micro_dollars(usd: float) -> int:
    return math.ceil(round(usd * MICRO_DOLLARS, 6))


class Budget:
    def __init__(self, database: Database, budget_id: str) -> None:
        self.id = budget_id
        self._database = database
        self._at_hand = 0
        self._is_drained = False
        self._in_flight = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._no_queue = asyncio.Event()
        self._no_queue.set()

    @classmethod
    def create(cls, database: Database, workspace_id: str, already_spent_usd: float) -> Self:
        budget_id, drawn = new_id("budget"), _micro_dollars(already_spent_usd)
        with database.write() as connection:
            connection.execute(
                insert(budgets).values(id=budget_id, workspace_id=workspace_id, cap=0, drawn=drawn)
            )
        return cls(database, budget_id)

    def set_cap(self, usd: float) -> None:
        cap = math.floor(round(usd * MICRO_DOLLARS, 6))
        with self._database.write() as connection:
            connection.execute(update(budgets).filter_by(id=self.id).values(cap=cap))

    def cover(self, covered: Sequence[StoredRun]) -> None:
        """Bind these runs to the budget, so that it still holds when they are resumed."""
        numbers = [stored.number for stored in covered]
        with self._database.write() as connection:
            connection.execute(
                update(runs).where(runs.c.number.in_(numbers)).values(budget_id=self.id)
            )

    async def wait_for_room(self) -> None:
        """Asked before a test is begun, so that the last money finishes tests already begun."""
        while not self._no_queue.is_set():
            await self._no_queue.wait()

    async def reserve(self, worst_case_usd: float) -> None:
        amount = _micro_dollars(worst_case_usd)
        if amount and (self._queue or not self._can_pay(amount)):
            await self._wait_until_payable(amount)
        self._at_hand -= amount
        self._in_flight += 1

    def settle(self, worst_case_usd: float, cost_usd: float) -> None:
        self._at_hand += _micro_dollars(worst_case_usd) - _micro_dollars(cost_usd)
        self._in_flight -= 1
        self._wake_first()

    def give_back(self) -> None:
        with self._database.write() as connection:
            connection.execute(
                update(budgets).filter_by(id=self.id).values(drawn=budgets.c.drawn - self._at_hand)
            )
        self._at_hand, self._is_drained = 0, False

    async def _wait_until_payable(self, amount: int) -> None:
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[None] = loop.create_future()
        self._queue.append(turn)
        self._no_queue.clear()
        try:
            if self._queue[0] is not turn:
                await turn
            while not self._can_pay(amount):
                if not self._in_flight:
                    raise self._exhausted(amount)
                self._queue[0] = turn = loop.create_future()
                await turn
        finally:
            self._queue.remove(turn)
            self._wake_first()

    def _wake_first(self) -> None:
        if not self._queue:
            self._no_queue.set()
        elif not self._queue[0].done():
            self._queue[0].set_result(None)

    def _can_pay(self, amount: int) -> bool:
        if amount > self._at_hand and not self._is_drained:
            self._draw(amount - self._at_hand)
        return amount <= self._at_hand

    def _draw(self, wanted: int) -> None:
        left = select(budgets.c.cap - budgets.c.drawn).where(budgets.c.id == self.id)
        with self._database.write() as connection:
            granted = max(0, min(wanted, connection.execute(left.with_for_update()).scalar_one()))
            connection.execute(
                update(budgets).filter_by(id=self.id).values(drawn=budgets.c.drawn + granted)
            )
        self._at_hand += granted
        self._is_drained = granted < wanted

    def _exhausted(self, amount: int) -> BudgetError:
        with self._database.read() as connection:
            cap = connection.execute(select(budgets.c.cap).filter_by(id=self.id)).scalar_one()
        return BudgetError(
            f"The next call could cost up to {_dollars(amount)}, and "
            f"{_dollars(max(self._at_hand, 0))} of the {_dollars(cap)} cap is left. "
            "Resume with a higher --max-cost."
        )


def _dollars(micro_dollars: int) -> str:
    whole, _, fraction = f"{micro_dollars / MICRO_DOLLARS:.6f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
