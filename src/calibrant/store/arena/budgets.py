"""A preset's two daily budgets. Every process comes to the same row, by its name."""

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
    budget = Budget(database, _todays(preset, purpose))
    row = {"id": budget.id, "workspace_id": workspace_id, "drawn": 0, "cap": 0}
    with database.write() as connection:
        connection.execute(upsert_into(connection, budgets).on_conflict_do_nothing(), row)
    is_judge = purpose == "judge"
    budget.set_cap(preset.daily_judge_budget_usd if is_judge else preset.daily_answer_budget_usd)
    return budget


def close_budget(database: Database, budget: Budget) -> None:
    budget.give_back()
    with database.write() as connection:
        settle_holds_of(connection, budget.holder)


def spent_today_usd(database: Database, preset: Preset, purpose: Purpose) -> float:
    """With what is set aside for calls in flight."""
    with database.read() as connection:
        drawn = connection.scalar(select(budgets.c.drawn).filter_by(id=_todays(preset, purpose)))
    return int(drawn or 0) / MICRO_DOLLARS


def _todays(preset: Preset, purpose: Purpose) -> str:
    return f"{preset.id}:{purpose}:{datetime.now(UTC):%Y-%m-%d}"
