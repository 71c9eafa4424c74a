"""Daily budgets, of presets and of chat. Every process comes to the same row, by its name."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import select

from calibrant.domain.arena import Preset
from calibrant.store.budget import MICRO_DOLLARS, Budget, settle_holds_of
from calibrant.store.database import Database, upsert_into
from calibrant.store.tables import budgets

Purpose = Literal["answers", "judge"]


def open_todays_budget(
    database: Database, workspace_id: str, preset: Preset, purpose: Purpose
) -> Budget:
    is_judge = purpose == "judge"
    cap_usd = preset.daily_judge_budget_usd if is_judge else preset.daily_answer_budget_usd
    return _open(database, workspace_id, _todays(preset.id, purpose), cap_usd)


def open_todays_chat_budget(database: Database, workspace_id: str, cap_usd: float) -> Budget:
    return _open(database, workspace_id, _todays(workspace_id, "chat"), cap_usd)


def _open(database: Database, workspace_id: str, name: str, cap_usd: float) -> Budget:
    budget = Budget(database, name)
    row = {"id": budget.id, "workspace_id": workspace_id, "drawn": 0, "cap": 0}
    with database.write() as connection:
        connection.execute(upsert_into(connection, budgets).on_conflict_do_nothing(), row)
    budget.set_cap(cap_usd)
    return budget


def close_budget(database: Database, budget: Budget) -> None:
    budget.give_back()
    with database.write() as connection:
        settle_holds_of(connection, budget.holder)


def spent_today_usd(
    database: Database, preset_ids: Sequence[str], purpose: Purpose
) -> dict[str, float]:
    """By preset, with what is set aside for calls in flight."""
    names = {each: _todays(each, purpose) for each in preset_ids}
    query = select(budgets.c.id, budgets.c.drawn).where(budgets.c.id.in_(names.values()))
    with database.read() as connection:
        drawn = {row.id: int(row.drawn) for row in connection.execute(query)}
    return {each: drawn.get(name, 0) / MICRO_DOLLARS for each, name in names.items()}


def _todays(owner_id: str, purpose: str) -> str:
    return f"{owner_id}:{purpose}:{datetime.now(UTC):%Y-%m-%d}"
