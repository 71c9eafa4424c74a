"""The `Limiter` protocol on SQL: one pace for every process that shares the store."""

import asyncio
import hashlib
import time
from contextlib import suppress
from weakref import WeakValueDictionary

from sqlalchemy import ColumnElement, Double, case, cast, func, literal, select

from calibrant.errors import StoreError
from calibrant.net.limiter import LocalLimiter
from calibrant.store.database import Database, upsert_into
from calibrant.store.tables import paces

PAUSE_CHECK_SECONDS = 0.25
"""The longest that a process goes on calling an endpoint after another was told to wait."""


class SqlLimiter:
    """While the store cannot be reached, each process keeps the pace by itself."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._local = LocalLimiter()
        self._next_check: dict[str, float] = {}
        self._turns: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()

    async def acquire(self, endpoint: str, rpm: float | None) -> None:
        if rpm is None:
            await self._wait_out_pause(endpoint)
            return
        # One caller at a time books a slot, so a process that dies leaves no queue of them behind.
        queue = (asyncio.get_running_loop(), endpoint, rpm)
        async with self._turns.setdefault(queue, asyncio.Lock()):
            await self._wait_out_pause(endpoint)
            await self._wait_for_slot(endpoint, rpm)
            while await self._wait_out_pause(endpoint):
                await self._wait_for_slot(endpoint, rpm)

    def pause(self, endpoint: str, seconds: float) -> None:
        self._local.pause(endpoint, seconds)
        if seconds > 0:
            until = self._now() + seconds
            with suppress(StoreError):
                self._move(_key(endpoint, None), until, _later(paces.c.free_at, until))

    async def _wait_out_pause(self, endpoint: str) -> bool:
        """Whether there was one."""
        was_paused = False
        while True:
            if time.monotonic() >= self._next_check.get(endpoint, 0):
                self._learn_of_pause(endpoint)
            if (left := self._local.pause_left(endpoint)) <= 0:
                return was_paused
            was_paused = True
            await asyncio.sleep(left)

    def _learn_of_pause(self, endpoint: str) -> None:
        left = select(paces.c.free_at - self._now()).where(paces.c.key == _key(endpoint, None))
        with suppress(StoreError):
            self._local.pause(endpoint, self._database.look_up(left, {}) or 0)
        self._next_check[endpoint] = time.monotonic() + PAUSE_CHECK_SECONDS

    async def _wait_for_slot(self, endpoint: str, rpm: float) -> None:
        gap, now = 60 / rpm, self._now()
        try:
            left = self._move(_key(endpoint, rpm), now + gap, _later(paces.c.free_at, now) + gap)
        except StoreError:
            await self._local.acquire(endpoint, rpm)
        else:
            await asyncio.sleep(left - gap)

    def _move(self, key: str, first: ColumnElement[float], then: ColumnElement[float]) -> float:
        """Set when the key is next free, and return how many seconds away that is."""
        with self._database.write() as connection:
            moved = (
                upsert_into(connection, paces)
                .values(key=key, free_at=first)
                .on_conflict_do_update(index_elements=[paces.c.key], set_={"free_at": then})
                .returning(paces.c.free_at - self._now())
            )
            return float(connection.execute(moved).scalar_one())

    def _now(self) -> ColumnElement[float]:
        """By the database's clock, since those of several machines differ."""
        if self._database.is_postgresql:
            return cast(func.extract("epoch", func.clock_timestamp()), Double)
        return literal(time.time(), Double)


def _later(one: ColumnElement[float], other: ColumnElement[float]) -> ColumnElement[float]:
    return case((one > other, one), else_=other)


def _key(endpoint: str, rpm: float | None) -> str:
    """Hashed, as an address may hold a secret. With no rate, it is the key of a pause."""
    return hashlib.sha256(f"{endpoint} {rpm and float(rpm)}".encode()).hexdigest()
