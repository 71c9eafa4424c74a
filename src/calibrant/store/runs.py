"""Runs: making them, finding them and reading their results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, Row, delete, insert, select, update

from calibrant.domain.case import Case
from calibrant.domain.run import Plan, Run
from calibrant.store.cases import drop_unused_tests, read_tests, save_tests
from calibrant.store.database import Database
from calibrant.store.liveness import is_alive
from calibrant.store.results import Placed, Slot, Tally, read_slots, tally, write_results
from calibrant.store.spool import Spool
from calibrant.store.tables import runs, test_sets


@dataclass(frozen=True)
class NewRun:
    run: Run
    plan: Plan
    tests: Spool[Case]
    results: Iterable[Placed] = ()
    """What it starts with: recorded answers, or what another run already has."""
    is_incidental: bool = False
    """Imported, or re-scored to serve as a baseline: never what a user means by the last run."""


@dataclass(frozen=True)
class StoredRun:
    run: Run
    plan: Plan
    number: int
    test_set: int
    launch_id: str
    """Shared by the runs that one command started."""
    budget_id: str | None
    summary: str | None
    """As JSON, if it has been kept since the run last changed."""


class Runs:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id

    def create(self, new_runs: Sequence[NewRun], launch_id: str) -> list[StoredRun]:
        """All of them or none."""
        with self._database.write() as connection:
            for new in new_runs:
                created = insert(runs).values(
                    **{name: getattr(new.run, name) for name in _PLAIN_FIELDS},
                    **{name: to_json(getattr(new.run, name)).decode() for name in _JSON_FIELDS},
                    plan=new.plan.model_dump_json(exclude_defaults=True),
                    test_set=save_tests(connection, self._workspace_id, new.tests),
                    workspace_id=self._workspace_id,
                    launch_id=launch_id,
                    is_incidental=new.is_incidental,
                    cancel_requested=False,
                )
                number = connection.execute(created.returning(runs.c.number)).scalar_one()
                write_results(connection, number, new.results)
        return self.of_launch(launch_id)

    def get(self, run_id: str) -> StoredRun | None:
        return next(iter(self._select(runs.c.id == run_id)), None)

    def starting_with(self, prefix: str) -> list[StoredRun]:
        return self._select(runs.c.id.startswith(prefix, autoescape=True), limit=5)

    def of_launch(self, launch_id: str) -> list[StoredRun]:
        return self._select(runs.c.launch_id == launch_id)[::-1]

    def latest(
        self,
        limit: int,
        *,
        suite: str | None = None,
        systems: Sequence[str] = (),
        unfinished: bool = False,
        rescored: bool = True,
        incidental: bool = False,
        before: StoredRun | None = None,
    ) -> list[StoredRun]:
        conditions: list[ColumnElement[bool]] = []
        if suite is not None:
            conditions.append((runs.c.suite == suite) | (runs.c.suite_id == suite))
        if systems:
            conditions.append(runs.c.system.in_(systems))
        if unfinished:
            conditions.append(runs.c.status != "completed")
        if not rescored:
            conditions.append(runs.c.rescored_from.is_(None))
        if not incidental:
            conditions.append(~runs.c.is_incidental)
        if before:
            conditions.append(runs.c.number < before.number)
        return self._select(*conditions, limit=limit)

    def tests(self, stored: StoredRun) -> Iterator[Case]:
        return read_tests(self._database, stored.test_set)

    def has_tests(self, stored: StoredRun, tests: Spool[Case]) -> bool:
        """Whether these are exactly the run's tests."""
        with self._database.read() as connection:
            digest = connection.scalar(select(test_sets.c.digest).filter_by(id=stored.test_set))
        return bool(digest == tests.digest)

    def slots(self, stored: StoredRun, start: int = 0) -> Iterator[Slot]:
        return read_slots(self._database, stored.number, stored.test_set, stored.run.repeats, start)

    def tally(self, stored: StoredRun) -> Tally:
        return tally(self._database, stored.number)

    def keep_summary(self, stored: StoredRun, summary: str) -> None:
        """Unless the run has been taken up again since `stored` was read."""
        with self._database.write() as connection:
            connection.execute(
                update(runs)
                .filter_by(number=stored.number, finished_at=stored.run.finished_at)
                .where(runs.c.finished_at.is_not(None))
                .values(summary=summary)
            )

    def cancel(self, stored: StoredRun) -> None:
        """Ask the run's holder to stop; with no live holder, mark it cancelled at once."""
        unfinished = (runs.c.number == stored.number) & (runs.c.status != "completed")
        with self._database.write() as connection:
            row = connection.execute(select(runs).where(unfinished)).first()
            if row is None:
                return
            changes: dict[str, Any] = {"cancel_requested": True}
            if not is_alive(row.lease_holder, row.heartbeat_at):
                changes = ending("cancelled", None)
            connection.execute(update(runs).where(unfinished).values(changes))

    def delete(self, stored: StoredRun) -> None:
        with self._database.write() as connection:
            connection.execute(delete(runs).filter_by(number=stored.number))
            drop_unused_tests(connection, self._workspace_id)

    def _select(
        self, *conditions: ColumnElement[bool], limit: int | None = None
    ) -> list[StoredRun]:
        query = (
            select(runs)
            .where(runs.c.workspace_id == self._workspace_id, *conditions)
            .order_by(runs.c.number.desc())
            .limit(limit)
        )
        with self._database.read() as connection:
            return list(map(_stored, connection.execute(query)))


def ending(status: str, reason: str | None) -> dict[str, Any]:
    """The columns of a run that nobody works on any more."""
    return {
        "status": status,
        "stop_reason": reason,
        "finished_at": datetime.now(UTC),
        "summary": None,
        "lease_token": None,
        "lease_holder": None,
    }


_JSON_FIELDS = ("scorers", "indexes")
_PLAIN_FIELDS = [name for name in Run.model_fields if name not in _JSON_FIELDS]


def _stored(row: Row[Any]) -> StoredRun:
    fields = {name: getattr(row, name) for name in _PLAIN_FIELDS}
    if row.status == "running" and not is_alive(row.lease_holder, row.heartbeat_at):
        fields["status"] = "interrupted"
    return StoredRun(
        run=Run(**fields, **{name: from_json(getattr(row, name)) for name in _JSON_FIELDS}),
        plan=Plan.model_validate_json(row.plan),
        number=row.number,
        test_set=row.test_set,
        launch_id=row.launch_id,
        budget_id=row.budget_id,
        summary=row.summary,
    )
