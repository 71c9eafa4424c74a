import asyncio

import pytest

from calibrant.features.runs.active import with_grace
from calibrant.store.ledger import RunLedger


async def test_ctrl_c_lets_a_call_in_flight_land_and_no_other_begin():
    ledger, landed, is_sent = RunLedger(), [], asyncio.Event()

    async def calls():
        for number in range(3):
            await ledger.reserve(0.01)
            is_sent.set()
            await asyncio.sleep(0.02)
            landed.append(number)

    command = asyncio.create_task(with_grace(calls(), ledger))
    await is_sent.wait()
    command.cancel()
    with pytest.raises(asyncio.CancelledError):
        await command
    assert landed == [0]
