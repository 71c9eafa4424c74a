"""What has happened to runs that webhooks and metrics have not yet been told of.

The run's own row is the record, so nothing is lost if a process dies just after ending a run.
Each mark is set together with the metrics that it stands for, so each is counted once.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select, update

from calibrant.domain.metrics import Series
from calibrant.store.database import Database
from calibrant.store.metrics import add_series
from calibrant.store.tables import runs

_AT_A_TIME = 100
_is_unannounced = runs.c.announced_at.is_(None)
_announced_usd = func.coalesce(runs.c.announced_usd, 0.0)


class News(NamedTuple):
    number: int
    workspace_id: str
    id: str
    suite: str
    is_incidental: bool
    finished_at: datetime | None
    cost_usd: float | None
    announced_usd: float


def unannounced(database: Database) -> list[News]:
    """Runs that have ended or spent since they were last marked."""
    query = (
        select(*(runs.c[name] for name in News._fields[:-1]), _announced_usd)
        .where(_is_unannounced)
        .where(runs.c.finished_at.is_not(None) | (runs.c.cost_usd > _announced_usd))
        .order_by(runs.c.number)
        .limit(_AT_A_TIME)
    )
    with database.read() as connection:
        return list(map(News._make, connection.execute(query)))


def mark_spend(database: Database, news: News, series: Sequence[Series]) -> None:
    is_new = _announced_usd == news.announced_usd
    _mark(database, news, is_new, series, announced_usd=news.cost_usd)


def mark_ending(database: Database, news: News, series: Sequence[Series]) -> bool:
    """False if another worker was first, or the run has been taken up again."""
    is_new = _is_unannounced & (runs.c.finished_at == news.finished_at)
    return _mark(database, news, is_new, series, announced_at=datetime.now(UTC))


def _mark(
    database: Database,
    news: News,
    is_new: ColumnElement[bool],
    series: Sequence[Series],
    **mark: Any,
) -> bool:
    marked = update(runs).where(runs.c.number == news.number, is_new).values(mark)
    with database.write() as connection:
        if was_new := bool(connection.execute(marked).rowcount):
            add_series(connection, news.workspace_id, series)
    return was_new
