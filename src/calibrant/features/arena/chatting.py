"""One answer for the chat endpoint, within the workspace's budget for the day if it has one."""

import asyncio

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.errors import BudgetError, CallError, InputError
from calibrant.features.arena.warm import OVER_BUDGET, start_answer
from calibrant.features.releases.versions import find_release
from calibrant.features.runs.preflight import unknown_price
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.concealing import without_paths
from calibrant.llm.prices import price_of
from calibrant.store.arena.budgets import close_budget, open_todays_chat_budget
from calibrant.store.budget import Budget
from calibrant.store.workspaces import Workspace

LONGEST_WAIT_SECONDS = 600


async def answer_chat(
    caller: Caller, release_id: str, case: Case, daily_budget_usd: float | None
) -> Answer:
    """It holds no thread while the model writes, so any number can wait at once."""
    workspace, budget = caller.workspace, None
    if daily_budget_usd is not None:
        budget = await asyncio.to_thread(_open_budget, workspace, release_id, daily_budget_usd)
    # If this fails, a call may still be in flight, and what it holds stays drawn.
    result = await asyncio.wrap_future(
        start_answer(caller, release_id, case, LONGEST_WAIT_SECONDS, budget)
    )
    if budget:
        await asyncio.to_thread(close_budget, workspace.database, budget)
    if result.error == OVER_BUDGET:
        raise BudgetError(
            "Too little is left of today's budget for chat. Ask again after midnight UTC, or once "
            "the server has a higher --daily-chat-budget."
        )
    if result.answer is None:
        raise CallError(without_paths(caller, f"{release_id} gave no answer: {result.error}"))
    return result.answer


def _open_budget(workspace: Workspace, release_id: str, cap_usd: float) -> Budget:
    for model in find_release(workspace, release_id).setup.models.values():
        if price_of(model, input_only=True) is None:
            raise InputError(unknown_price(model, "the daily budget cannot be kept"), field="model")
    return open_todays_chat_budget(workspace.database, workspace.id, cap_usd)
