import asyncio
import random

import pytest

from calibrant.errors import BudgetError
from calibrant.features.workspaces.opening import open_workspace
from calibrant.store.budget import Budget


@pytest.fixture
def workspace(any_database):
    with open_workspace() as workspace:
        yield workspace


def budget_of(workspace, cap):
    budget = Budget.create(workspace.database, workspace.id, 0)
    budget.set_cap(cap)
    return budget


@pytest.mark.parametrize("seed", range(2))
async def test_many_callers_in_two_processes_never_pass_the_cap(workspace, seed):
    first = budget_of(workspace, 1)
    budgets = [first, Budget(workspace.database, first.id)]
    chance, exposure = random.Random(seed), [0.0]

    async def spend_all(budget):
        while True:
            worst = chance.uniform(0, 0.05)
            await budget.reserve(worst)
            exposure.append(exposure[-1] + worst)
            for _ in range(chance.randrange(5)):
                await asyncio.sleep(0)
            cost = chance.uniform(0, worst)
            exposure.append(exposure[-1] - worst + cost)
            budget.settle(worst, cost)

    endings = await asyncio.gather(*map(spend_all, budgets * 20), return_exceptions=True)
    assert all(isinstance(ending, BudgetError) for ending in endings)
    assert max(exposure) <= 1
    assert exposure[-1] > 0.9


async def test_a_call_that_cannot_reserve_waits_for_those_in_flight(workspace):
    budget = budget_of(workspace, 1)
    await budget.reserve(0.8)
    cancelled, waiting = (asyncio.create_task(budget.reserve(0.8)) for _ in range(2))
    await asyncio.sleep(0.01)
    cancelled.cancel()
    await asyncio.sleep(0.01)
    assert not waiting.done()
    budget.settle(0.8, 0.1)
    await waiting
    budget.settle(0.8, 0.8)
    with pytest.raises(BudgetError, match=r"\$0\.80, and \$0\.10 of the \$1\.00 cap"):
        await budget.reserve(0.8)


async def test_what_is_not_spent_is_given_back_to_the_micro_dollar(workspace):
    budget = budget_of(workspace, 1)
    await budget.reserve(0.9)
    budget.settle(0.9, 0.25)
    budget.give_back()
    later = Budget(workspace.database, budget.id)
    with pytest.raises(BudgetError):
        await later.reserve(0.750001)
    await later.reserve(0.75)
