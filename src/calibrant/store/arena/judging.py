"""Which impressions await a judge."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import exists, func, select, update

from calibrant.domain.arena import Preset
from calibrant.store.arena.budgets import spent_today_usd
from calibrant.store.arena.tables import impressions, presets
from calibrant.store.database import Database


class Backlog(NamedTuple):
    waiting_count: int
    failed_count: int
    spent_today_usd: float
    stop_reason: str | None


def backlog_of(database: Database, preset: Preset) -> Backlog:
    return backlogs_of(database, [preset.id])[preset.id]


def backlogs_of(database: Database, preset_ids: Sequence[str]) -> dict[str, Backlog]:
    if not preset_ids:
        return {}
    counted = select(func.count()).where(impressions.c.preset_id == presets.c.id)
    query = select(
        presets.c.id,
        counted.where(impressions.c.needs_judging).scalar_subquery(),
        counted.where(impressions.c.has_failed_score).scalar_subquery(),
        presets.c.judging_stop_reason,
    ).where(presets.c.id.in_(preset_ids))
    with database.read() as connection:
        found = {row.id: row[1:] for row in connection.execute(query)}
    backlogs = {}
    for each, spent in spent_today_usd(database, preset_ids, "judge").items():
        waiting, failed, reason = found.get(each, (0, 0, None))
        backlogs[each] = Backlog(waiting, failed, spent, reason if waiting else None)
    return backlogs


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
