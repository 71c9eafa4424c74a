"""The records of a workspace's TrustRuns."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, select, union_all, update

from calibrant.domain.run import Run
from calibrant.domain.trust import OtherRuns, TrustRun
from calibrant.store.database import Database
from calibrant.store.tables import deleted_runs, runs
from calibrant.store.trust.tables import trust_runs


class StoredTrustRun(NamedTuple):
    trust_run: TrustRun
    suite_id: str | None
    contents: str


class TrustRuns:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id

    def add(self, stored: StoredTrustRun) -> None:
        row = {
            "id": stored.trust_run.id,
            "workspace_id": self._workspace_id,
            "suite_id": stored.suite_id,
            "body": stored.trust_run.model_dump_json(),
            "contents": stored.contents,
        }
        with self._database.write() as connection:
            connection.execute(insert(trust_runs), row)

    def get(self, trust_run_id: str) -> StoredTrustRun | None:
        return next(iter(self.latest(1, trust_runs.c.id == trust_run_id)), None)

    def latest(
        self, limit: int, *conditions: ColumnElement[bool], skip: int = 0
    ) -> list[StoredTrustRun]:
        query = (
            select(trust_runs)
            .where(trust_runs.c.workspace_id == self._workspace_id, *conditions)
            .order_by(trust_runs.c.number.desc())
            .limit(limit)
            .offset(skip)
        )
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return [
            StoredTrustRun(
                TrustRun.model_validate_json(row.body).model_copy(
                    update={"public_since": row.public_since, "withdrawn_at": row.withdrawn_at}
                ),
                row.suite_id,
                row.contents,
            )
            for row in rows
        ]

    def mark_public(self, trust_run_id: str) -> None:
        self._change(trust_run_id, public_since=datetime.now(UTC), withdrawn_at=None)

    def mark_withdrawn(self, trust_run_id: str) -> None:
        self._change(trust_run_id, public_since=None, withdrawn_at=datetime.now(UTC))

    def delete(self, trust_run_id: str) -> None:
        owned = {"id": trust_run_id, "workspace_id": self._workspace_id}
        with self._database.write() as connection:
            connection.execute(delete(trust_runs).filter_by(**owned))

    def other_runs(self, run: Run) -> OtherRuns:
        """Handed-over answers have no release, and go by their system's name."""
        same = {"release": run.release} if run.release else {"system": run.system}
        owned = {"workspace_id": self._workspace_id, "suite": run.suite, **same}
        found = union_all(
            select(runs.c.suite_version).filter_by(**owned).where(runs.c.id != run.id),
            select(deleted_runs.c.suite_version).filter_by(**owned),
        ).subquery()
        query = select(found.c.suite_version, func.count()).group_by(found.c.suite_version)
        with self._database.read() as connection:
            counts = dict(connection.execute(query).all())
        return OtherRuns(
            of_this_suite_version=counts.get(run.suite_version, 0),
            of_any_suite_version=sum(counts.values()),
        )

    def _change(self, trust_run_id: str, **changes: Any) -> None:
        owned = {"id": trust_run_id, "workspace_id": self._workspace_id}
        with self._database.write() as connection:
            connection.execute(update(trust_runs).filter_by(**owned).values(changes))
