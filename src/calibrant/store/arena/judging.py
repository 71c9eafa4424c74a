"""Which impressions await a judge, and each day's budget for scoring them."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import exists, func, select, update

from calibrant.domain.arena import Preset
from calibrant.store.arena.tables import impressions, presets
from calibrant.store.budget import MICRO_DOLLARS, Budget, settle_holds_of
from calibrant.store.database import Database, upsert_into
from calibrant.store.tables import budgets


class Backlog(NamedTuple):
    waiting_count: int
    failed_count: int
    spent_today_usd: float
    stop_reason: str | None


def backlog_of(database: Database, preset: Preset) -> Backlog:
    counts = select(
        func.count().filter(impressions.c.needs_judging),
        func.count().filter(impressions.c.has_failed_score),
    ).where(impressions.c.preset_id == preset.id)
    with database.read() as connection:
        waiting, failed = connection.execute(counts).one()
        drawn = connection.scalar(select(budgets.c.drawn).filter_by(id=_todays(preset)))
        reason = connection.scalar(select(presets.c.judging_stop_reason).filter_by(id=preset.id))
    return Backlog(waiting, failed, (drawn or 0) / MICRO_DOLLARS, reason if waiting else None)


def presets_to_judge(database: Database) -> list[tuple[str, Preset]]:
    """Over all workspaces, each after its workspace's id."""
    is_waiting = exists().where(
        impressions.c.preset_id == presets.c.id, impressions.c.needs_judging
    )
    resumes_at = presets.c.judging_resumes_at
    query = select(presets.c.workspace_id, presets.c.body).where(
        is_waiting, resumes_at.is_(None) | (resumes_at <= datetime.now(UTC))
    )
    with database.read() as connection:
        rows = connection.execute(query).all()
    found = ((row.workspace_id, Preset.model_validate_json(row.body)) for row in rows)
    return [(workspace_id, preset) for workspace_id, preset in found if preset.is_judged]


def note_stop(
    database: Database, preset: Preset, reason: str | None, resumes_at: datetime | None
) -> None:
    with database.write() as connection:
        connection.execute(
            update(presets)
            .filter_by(id=preset.id)
            .values(judging_stop_reason=reason, judging_resumes_at=resumes_at)
        )


def requeue_failures(database: Database, preset: Preset) -> None:
    failed = update(impressions).filter_by(preset_id=preset.id, has_failed_score=True)
    with database.write() as connection:
        connection.execute(failed.values(needs_judging=True, has_failed_score=False))


def open_todays_budget(database: Database, workspace_id: str, preset: Preset) -> Budget:
    """Every process comes to the same row, by its name."""
    budget = Budget(database, _todays(preset))
    row = {"id": budget.id, "workspace_id": workspace_id, "drawn": 0, "cap": 0}
    with database.write() as connection:
        connection.execute(upsert_into(connection, budgets).on_conflict_do_nothing(), row)
    budget.set_cap(preset.daily_judge_budget_usd)
    return budget


def close_budget(database: Database, budget: Budget) -> None:
    budget.give_back()
    with database.write() as connection:
        settle_holds_of(connection, budget.holder)


def _todays(preset: Preset) -> str:
    return f"{preset.id}:{datetime.now(UTC):%Y-%m-%d}"
