"""Metrics, added up in the store so that they cover every process and outlive each."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, select

from calibrant.domain.metrics import STORED_METRICS, Series
from calibrant.domain.record import digest, well_formed
from calibrant.store.database import Database, lock, upsert_into
from calibrant.store.tables import metric_series

MOST_SERIES = 500
"""For each metric of a workspace. Past it, the one that has been idle longest is dropped."""
SHOWN_FOR = timedelta(days=30)

_numbers_by_key = select(metric_series.c.key, metric_series.c.numbers).where(
    metric_series.c.workspace_id == bindparam("workspace_id"),
    metric_series.c.key.in_(bindparam("keys", expanding=True)),
)


class Metrics:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id

    def add(self, changes: Iterable[Series]) -> None:
        with self._database.write() as connection:
            add_series(connection, self._workspace_id, changes)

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
    by_key = {digest([each.metric.name, each.labels]): each for each in changes}
    if not by_key:
        return
    lock(connection, f"metrics of {workspace_id}")
    wanted = {"workspace_id": workspace_id, "keys": list(by_key)}
    kept = dict(connection.execute(_numbers_by_key, wanted).all())
    now, rows = datetime.now(UTC), []
    for key, change in by_key.items():
        values = change.values
        if key in kept and change.metric.kind != "gauge":
            values = [sum(pair) for pair in zip(json.loads(kept[key]), values, strict=True)]
        rows.append(
            {
                "workspace_id": workspace_id,
                "key": key,
                "metric": change.metric.name,
                "labels": json.dumps(list(map(well_formed, change.labels))),
                "numbers": json.dumps(values),
                "updated_at": now,
            }
        )
    insert = upsert_into(connection, metric_series)
    changed = {name: insert.excluded[name] for name in ("numbers", "updated_at")}
    connection.execute(
        insert.on_conflict_do_update(index_elements=list(metric_series.primary_key), set_=changed),
        rows,
    )
    for metric in {change.metric.name for key, change in by_key.items() if key not in kept}:
        _drop_surplus(connection, workspace_id, metric)


def _drop_surplus(connection: Connection, workspace_id: str, metric: str) -> None:
    own = metric_series.c.workspace_id == workspace_id
    idle = (
        select(metric_series.c.key)
        .where(own, metric_series.c.metric == metric)
        .order_by(metric_series.c.updated_at.desc())
        .offset(MOST_SERIES)
    )
    if surplus := connection.scalars(idle).all():
        connection.execute(delete(metric_series).where(own, metric_series.c.key.in_(surplus)))
