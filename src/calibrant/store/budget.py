"""A cap on spending that holds at any concurrency, across processes and across crashes.

A process draws money from the budget's row into a hold before it reserves any for a call, and
gives back what is left when it ends. If it dies, its hold stays counted as spent, since its
calls in flight may have been billed. A hold is written as totals, never as increments, so a
commit whose outcome was lost can be made again.
"""

import asyncio
import math
from collections import deque
from collections.abc import Sequence
from typing import Self

from sqlalchemy import Connection, delete, insert, select, update

from calibrant.domain.record import new_id
from calibrant.errors import BudgetError
from calibrant.store.database import Database
from calibrant.store.escrow import is_open, lock_budget
from calibrant.store.liveness import is_alive, new_holder
from calibrant.store.tables import budgets, holds, leases, runs

MICRO_DOLLARS = 1_000_000
LOOK_AGAIN_SECONDS = 0.2


def micro_dollars(usd: float) -> int:
    return math.ceil(round(usd * MICRO_DOLLARS, 6))


def micro_dollars_within(usd: float) -> int:
    """For a cap, which is rounded down as a cost is rounded up."""
    return math.floor(round(usd * MICRO_DOLLARS, 6))


class Budget:
    def __init__(self, database: Database, budget_id: str, holder: str | None = None) -> None:
        self.id = budget_id
        self.holder = holder or new_holder()
        self._database = database
        self._hold_id = new_id("hold")
        self._granted = self._spent = self._reserved = 0
        self._in_flight = 0
        self.is_tight = False
        """Whether a call has had to wait for money."""
        self._queue: deque[asyncio.Future[None]] = deque()
        self._no_queue = asyncio.Event()
        self._no_queue.set()

    @classmethod
    def create(cls, database: Database, workspace_id: str, already_spent_usd: float) -> Self:
        """With no cap yet."""
        budget_id, drawn = new_id("budget"), micro_dollars(already_spent_usd)
        with database.write() as connection:
            connection.execute(
                insert(budgets).values(id=budget_id, workspace_id=workspace_id, drawn=drawn)
            )
        return cls(database, budget_id)

    def set_cap(self, usd: float) -> None:
        cap = micro_dollars_within(usd)
        with self._database.write() as connection:
            connection.execute(update(budgets).filter_by(id=self.id).values(cap=cap))

    def cover(self, run_numbers: Sequence[int]) -> None:
        """Bind these runs to the budget, so that it still holds when they are resumed."""
        # One that workers have stays with the budget that its escrow is on.
        is_free = runs.c.options.is_(None) | runs.c.finished_at.is_not(None)
        with self._database.write() as connection:
            connection.execute(
                update(runs)
                .where(runs.c.number.in_(run_numbers), is_free)
                .values(budget_id=self.id)
            )

    async def wait_for_room(self) -> None:
        """Asked before a test is begun, so that the last money finishes tests already begun."""
        while not self._no_queue.is_set():
            await self._no_queue.wait()

    async def reserve(self, worst_case_usd: float) -> None:
        amount = micro_dollars(worst_case_usd)
        if amount and (self._queue or not self._can_pay(amount)):
            await self._wait_until_payable(amount)
        self._reserved += amount
        self._in_flight += 1

    def settle(self, worst_case_usd: float, cost_usd: float) -> None:
        self._reserved -= micro_dollars(worst_case_usd)
        self._spent += micro_dollars(cost_usd)
        self._in_flight -= 1
        self._wake_first()

    def give_back(self) -> None:
        """All that is neither spent nor reserved."""
        self._hold(0)

    async def _wait_until_payable(self, amount: int) -> None:
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[None] = loop.create_future()
        self._queue.append(turn)
        self.is_tight = True
        self._no_queue.clear()
        try:
            if self._queue[0] is not turn:
                await turn
            while not self._can_pay(amount):
                if self._in_flight:
                    self._queue[0] = turn = loop.create_future()
                    await turn
                elif self._others_may_give_back():
                    await asyncio.sleep(LOOK_AGAIN_SECONDS)
                elif not self._can_pay(amount):  # They may have done so a moment ago.
                    raise self._exhausted(amount)
        finally:
            self._queue.remove(turn)
            self._wake_first()

    def _wake_first(self) -> None:
        if not self._queue:
            self._no_queue.set()
        elif not self._queue[0].done():
            self._queue[0].set_result(None)

    def _can_pay(self, amount: int) -> bool:
        return amount <= self._granted - self._spent - self._reserved or self._hold(amount)

    def _hold(self, amount: int) -> bool:
        """Hold `amount` beyond what is spent and reserved; or, if it does not fit, nothing.

        A part of it would be of no use here, and might be just what another process lacks.
        """
        committed = self._spent + self._reserved
        # Until the store has answered, count only on what is ours whatever it did.
        known, self._granted = self._granted, committed
        with self._database.write() as connection:
            budget = lock_budget(connection, self.id)
            recorded = connection.scalar(select(holds.c.granted).filter_by(id=self._hold_id))
            others = budget.drawn - (known if recorded is None else recorded)
            limits = [] if budget.cap is None else [budget.cap]
            fits = all(others + committed + amount <= limit for limit in limits)
            granted, frozen = committed + (amount if fits else 0), budget.frozen
            if is_open(budget):
                # The worst case rests on assumptions. Only the user's cap may stop a run.
                frozen = max(frozen, others + granted - budget.escrow_start)
                limits.append(budget.escrow_start + frozen)
            if fits and all(others + granted + amount <= limit for limit in limits):
                granted += amount  # One call's worth in hand spares a draw for every call.
            connection.execute(
                update(budgets).filter_by(id=self.id).values(drawn=others + granted, frozen=frozen)
            )
            self._record_hold(connection, granted, is_new=recorded is None)
        self._granted = granted
        return fits

    def _record_hold(self, connection: Connection, granted: int, *, is_new: bool) -> None:
        totals = {"granted": granted, "spent": self._spent}
        if is_new:
            owner = {"id": self._hold_id, "budget_id": self.id, "holder": self.holder}
            connection.execute(insert(holds), owner | totals)
        else:
            connection.execute(update(holds).filter_by(id=self._hold_id).values(totals))

    def _others_may_give_back(self) -> bool:
        query = (
            select(leases.c.holder, leases.c.heartbeat_at)
            .join(holds, holds.c.holder == leases.c.holder)
            .where(holds.c.budget_id == self.id, holds.c.id != self._hold_id)
            .where(holds.c.granted > holds.c.spent)
        )
        with self._database.read() as connection:
            return any(is_alive(*lease) for lease in connection.execute(query).all())

    def _exhausted(self, amount: int) -> BudgetError:
        with self._database.read() as connection:
            budget = connection.execute(select(budgets).filter_by(id=self.id)).one()
        return BudgetError(
            f"The next call could cost up to {_dollars(amount)}, and "
            f"{_dollars(max(budget.cap - budget.drawn, 0))} of the {_dollars(budget.cap)} cap "
            "is left. Resume with a higher --max-cost."
        )


def settle_holds_of(connection: Connection, holder: str) -> None:
    """What a dead process held stays drawn, and so counts as spent."""
    connection.execute(delete(holds).filter_by(holder=holder))


def _dollars(amount: int) -> str:
    whole, _, fraction = f"{amount / MICRO_DOLLARS:.6f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
