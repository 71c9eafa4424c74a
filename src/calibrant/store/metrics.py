"""Metrics, added up in the store so that they cover every process and outlive each."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from calibrant.domain.metrics import STORED_METRICS, Series
from calibrant.domain.record import digest, well_formed
from calibrant.store.database import Database, lock
from calibrant.store.tables import UNANNOUNCED, metric_series, runs

MOST_SERIES = 500
"""For each metric of a workspace. Past it, the one that has been idle longest is dropped."""
SHOWN_FOR = timedelta(days=30)


class Backlog(NamedTuple):
    counts: Mapping[str, int]
    """Of unfinished runs, by status."""
    oldest_seconds: float
    escrow_usd: float


class Metrics:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id

    def add(self, changes: Iterable[Series]) -> None:
        with self._database.write() as connection:
            add_series(connection, self._workspace_id, changes)

    def backlog(self) -> Backlog:
        unfinished = (
            select(runs.c.status, runs.c.created_at)
            .filter_by(workspace_id=self._workspace_id, finished_at=None)
            .where(UNANNOUNCED)  # Every unfinished run is, so that small index serves.
        )
        with self._database.read() as connection:
            rows = connection.execute(unfinished).all()
        now = datetime.now(UTC)
        oldest = min((row.created_at for row in rows if row.status == "queued"), default=now)
        return Backlog(Counter(row.status for row in rows), (now - oldest).total_seconds(), 0)

    def all(self) -> list[Series]:
        query = (
            select(metric_series)
            .filter_by(workspace_id=self._workspace_id)
            .where(metric_series.c.updated_at > datetime.now(UTC) - SHOWN_FOR)
        )
        known = {metric.name: metric for metric in STORED_METRICS}
        with self._database.read() as connection:
            return [
                Series(known[row.metric], tuple(json.loads(row.labels)), *json.loads(row.numbers))
                for row in connection.execute(query)
                if row.metric in known
            ]


def add_series(connection: Connection, workspace_id: str, changes: Iterable[Series]) -> None:
    """A gauge is replaced; a counter or histogram is added to."""
    lock(connection, f"metrics of {workspace_id}")
    now = datetime.now(UTC)
    for change in changes:
        labels = list(map(well_formed, change.labels))
        family = {"workspace_id": workspace_id, "metric": change.metric.name}
        identity = family | {"digest": digest(labels)}
        kept = connection.scalar(select(metric_series.c.numbers).filter_by(**identity))
        values = change.values
        if kept and change.metric.kind != "gauge":
            values = [sum(pair) for pair in zip(json.loads(kept), values, strict=True)]
        state = {"numbers": json.dumps(values), "updated_at": now}
        if kept:
            connection.execute(update(metric_series).filter_by(**identity).values(state))
        else:
            _make_room(connection, family)
            connection.execute(
                insert(metric_series).values(**identity, **state, labels=json.dumps(labels))
            )


def _make_room(connection: Connection, family: dict[str, str]) -> None:
    idle = (
        select(metric_series.c.digest)
        .filter_by(**family)
        .order_by(metric_series.c.updated_at.desc())
        .offset(MOST_SERIES - 1)
    )
    if dropped := connection.scalars(idle).all():
        connection.execute(
            delete(metric_series).filter_by(**family).where(metric_series.c.digest.in_(dropped))
        )
