"""One answer from a release, outside any run, within the server's daily budget if it has one."""

import asyncio

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.release import Release
from calibrant.errors import BudgetError, CallError, InputError
from calibrant.features.arena.warm import OVER_BUDGET, start_answer
from calibrant.features.releases.versions import find_release
from calibrant.features.runs.asking import ask
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.features.runs.preflight import unknown_price
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.concealing import without_paths
from calibrant.llm.prices import price_of
from calibrant.store.arena.budgets import close_budget, open_todays_chat_budget
from calibrant.store.budget import Budget

LONGEST_WAIT_SECONDS = 600
_SPENT = (
    "Too little is left of today's budget for chat. Ask again after midnight UTC, or once the "
    "server has a higher --daily-chat-budget."
)


async def answer_chat(caller: Caller, release_id: str, case: Case) -> Answer:
    """It holds no thread while the model writes, so any number can wait at once."""
    workspace, budget = caller.workspace, None
    if caller.daily_chat_budget_usd is not None:
        budget = await asyncio.to_thread(_open_budget, caller, release_id)
    # If this fails, a call may still be in flight, and what it holds stays drawn.
    result = await asyncio.wrap_future(
        start_answer(caller, release_id, case, LONGEST_WAIT_SECONDS, budget)
    )
    if budget:
        await asyncio.to_thread(close_budget, workspace.database, budget)
    if result.error == OVER_BUDGET:
        raise BudgetError(_SPENT)
    if result.answer is None:
        raise CallError(without_paths(caller, f"{release_id} gave no answer: {result.error}"))
    return result.answer


def answer_once(caller: Caller, release: Release, case: Case) -> Answer:
    """The release is made ready for this question alone, and its caller hears of the progress."""
    budget = _open_budget(caller, release.id)
    try:
        return wait_for(ask(Launch(caller, CallOptions()), release, case, budget))
    except BudgetError:
        raise BudgetError(_SPENT) from None
    finally:
        if budget:
            close_budget(caller.workspace.database, budget)


def _open_budget(caller: Caller, release_id: str) -> Budget | None:
    workspace, cap_usd = caller.workspace, caller.daily_chat_budget_usd
    if cap_usd is None:
        return None
    for model in find_release(workspace, release_id).setup.models.values():
        if price_of(model, input_only=True) is None:
            raise InputError(unknown_price(model, "the daily budget cannot be kept"), field="model")
    return open_todays_chat_budget(workspace.database, workspace.id, cap_usd)
