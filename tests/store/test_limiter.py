import asyncio
from contextlib import closing
from time import monotonic

from sqlalchemy import select

from calibrant.store import limiter
from calibrant.store.database import Database
from calibrant.store.limiter import SqlLimiter
from calibrant.store.tables import paces


async def test_processes_share_one_pace(any_database):
    async def call(process):
        await process.acquire("endpoint", 3000)

    start = monotonic()
    await asyncio.gather(*map(call, [SqlLimiter(any_database) for _ in range(3)] * 7))
    assert monotonic() - start >= 20 * 60 / 3000


async def test_a_pause_holds_back_other_processes_on_that_endpoint_only(any_database):
    told, other = SqlLimiter(any_database), SqlLimiter(any_database)
    told.pause("elsewhere", 3600)
    start = monotonic()
    told.pause("endpoint", 0.3)
    SqlLimiter(any_database).pause("endpoint", 0.01)
    await asyncio.wait_for(other.acquire("endpoint", None), 30)
    assert monotonic() - start >= 0.29


async def test_an_endpoint_with_no_limit_costs_no_query_per_call(any_database, monkeypatch):
    monkeypatch.setattr(limiter, "PAUSE_CHECK_SECONDS", 3600)
    process = SqlLimiter(any_database)
    await process.acquire("endpoint", None)
    monkeypatch.setattr(process, "_database", None)
    for _ in range(100):
        await process.acquire("endpoint", None)


async def test_callers_that_give_up_leave_no_queue_behind(any_database):
    def free_at():
        with any_database.read() as connection:
            return connection.scalar(select(paces.c.free_at))

    process = SqlLimiter(any_database)
    await process.acquire("endpoint", 1)
    before = free_at()
    callers = [asyncio.create_task(process.acquire("endpoint", 1)) for _ in range(50)]
    await asyncio.sleep(0.01)
    for caller in callers:
        caller.cancel()
    await asyncio.wait(callers)
    assert round(free_at() - before) == 60


async def test_without_the_store_a_process_keeps_its_own_pace(tmp_path):
    with closing(Database(tmp_path / "no such folder" / "store.db")) as database:
        process, start = SqlLimiter(database), monotonic()
        process.pause("endpoint", 0.05)
        for _ in range(4):
            await process.acquire("endpoint", 1200)
    assert monotonic() - start >= 0.19
