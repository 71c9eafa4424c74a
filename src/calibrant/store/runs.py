"""Runs: making them, finding them and reading their results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    delete,
    exists,
    insert,
    select,
    union,
    update,
)

from calibrant.domain.case import Case
from calibrant.domain.record import digest
from calibrant.domain.run import LIVE_SUFFIX, UNDER_WAY, WHOLE, Plan, Run
from calibrant.store import endings
from calibrant.store.cases import drop_unused_tests, lock_tests, read_tests, save_tests
from calibrant.store.database import Database
from calibrant.store.escrow import ESCROW_COLUMNS, escrow_of
from calibrant.store.liveness import ABANDONED_AFTER, is_alive
from calibrant.store.results import Placed, Slot, Tally, read_slots, tally, write_results
from calibrant.store.spool import Spool
from calibrant.store.tables import batches, budgets, deleted_runs, leases, runs, suites, test_sets


@dataclass(frozen=True)
class NewRun:
    run: Run
    plan: Plan
    tests: Spool[Case]
    results: Iterable[Placed] = ()
    """What it starts with: recorded answers, or what another run already has."""
    is_incidental: bool = False
    """Imported, or re-scored as a baseline or to try a judge: never what is meant by `last`."""
    trial_of: str | None = None
    """A task's id. Its trials can be read by their ids, but are in no list."""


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
    is_capped: bool
    """Whether its budget holds a cap of the user's, and not just an escrow."""
    attempt: int
    tally: Tally
    """Of its latest attempt, as of the last commit."""
    options: str | None
    """As JSON, if its latest attempt was queued."""
    queued_by: str | None
    answer_set: str
    """Shared by the runs that scored the same answers. Up to its slash, by those of one suite."""
    trial_of: str | None
    suggestions: str | None = None
    """As JSON, if a model has made some since the run last changed."""
    corrections: str | None = None
    """As JSON, as they were last worked out from people's ratings."""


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
                    answer_set=self._answer_set(connection, new),
                    is_incidental=new.is_incidental or new.trial_of is not None,
                    trial_of=new.trial_of,
                    attempt=0,
                )
                number = connection.execute(created.returning(runs.c.number)).scalar_one()
                write_results(connection, number, new.results)
        return self.of_launch(launch_id)

    def get(self, run_id: str) -> StoredRun | None:
        return next(iter(self._select(runs.c.id == run_id)), None)

    def starting_with(self, prefix: str) -> list[StoredRun]:
        return self._select(runs.c.id.startswith(prefix, autoescape=True), limit=5)

    def of_launch(self, launch_id: str) -> list[StoredRun]:
        return self._select(_by_its_index(runs.c.launch_id == launch_id))[::-1]

    def of_answer_set(self, answer_set: str) -> list[StoredRun]:
        """Newest first."""
        return self._select(runs.c.answer_set == answer_set)

    def trials_of(self, task_id: str) -> list[StoredRun]:
        return self._select(_by_its_index(runs.c.trial_of == task_id))[::-1]

    def latest(
        self,
        limit: int,
        *,
        suite: str | None = None,
        systems: Sequence[str] = (),
        unfinished: bool = False,
        rescored: bool = True,
        incidental: bool = False,
    ) -> list[StoredRun]:
        conditions: list[ColumnElement[bool]] = []
        if systems:
            conditions.append(runs.c.system.in_(systems))
        if unfinished:
            conditions.append(runs.c.status != "completed")
        if not rescored:
            conditions.append(runs.c.rescored_from.is_(None))
        if not incidental:
            conditions.append(~runs.c.is_incidental)
        return self._newest(conditions, suite, limit)

    def page(
        self,
        start: int,
        limit: int,
        *,
        suite: str | None = None,
        system: str | None = None,
        before: StoredRun | None = None,
    ) -> list[StoredRun]:
        """As users list them. The runs of live answers show only under their system's name."""
        is_live = runs.c.is_incidental & runs.c.system.endswith(LIVE_SUFFIX)
        conditions = [runs.c.system == system if system else ~is_live]
        if before:
            conditions.append(runs.c.number < before.number)
        return self._newest(conditions, suite, limit, start)

    def latest_of_each(self, suite_ids: Sequence[str]) -> list[StoredRun]:
        """For each of these suites that has been run, the first that `latest` would give."""
        listed = self._numbers(
            runs.c.suite_id == suites.c.id, runs.c.trial_of.is_(None), ~runs.c.is_incidental
        )
        latest = listed.limit(1).correlate(suites).scalar_subquery()
        return self._select(runs.c.number.in_(select(latest).where(suites.c.id.in_(suite_ids))))

    def _newest(
        self, conditions: list[ColumnElement[bool]], suite: str | None, limit: int, skip: int = 0
    ) -> list[StoredRun]:
        conditions = [runs.c.trial_of.is_(None), *conditions]
        if suite is not None:
            # One index for each. Given an OR, a database would go through every run.
            newest = (
                self._numbers(column == suite, *conditions).limit(skip + limit).subquery().select()
                for column in (runs.c.suite, runs.c.suite_id)
            )
            conditions = [runs.c.number.in_(union(*newest))]
        return self._select(*conditions, limit=limit, skip=skip)

    def tests(self, stored: StoredRun) -> Iterator[Case]:
        return read_tests(self._database, stored.test_set)

    def has_tests(self, stored: StoredRun, tests: Spool[Case]) -> bool:
        """Whether these are exactly the run's tests."""
        return self.tests_digest(stored) == tests.digest

    def tests_digest(self, stored: StoredRun) -> str | None:
        query = select(test_sets.c.digest).filter_by(id=stored.test_set)
        with self._database.read() as connection:
            found: str | None = connection.scalar(query)
        return found

    def slots(self, stored: StoredRun, start: int = 0) -> Iterator[Slot]:
        positions = range(start, stored.run.test_count)
        return read_slots(
            self._database, stored.number, stored.test_set, stored.run.repeats, positions
        )

    def missing(self, stored: StoredRun, positions: range, attempt: int) -> Iterator[Slot]:
        """What that attempt has yet to do there."""
        return read_slots(
            self._database,
            stored.number,
            stored.test_set,
            stored.run.repeats,
            positions,
            missing_in=attempt,
        )

    def lacks_nothing(self, stored: StoredRun) -> bool:
        with self._database.read() as connection:
            done = tally(connection, stored.number, stored.attempt + 1).done
        return done == stored.run.test_count * stored.run.repeats

    def keep_summary(self, stored: StoredRun, summary: str) -> None:
        """Unless the run has been taken up again since `stored` was read."""
        with self._database.write() as connection:
            connection.execute(
                update(runs)
                .filter_by(number=stored.number, finished_at=stored.run.finished_at)
                .where(runs.c.finished_at.is_not(None))
                .values(summary=summary)
            )

    def keep_corrections(self, stored: StoredRun, corrections: str) -> None:
        with self._database.write() as connection:
            own = update(runs).filter_by(number=stored.number)
            connection.execute(own.values(corrections=corrections))

    def cancel(self, stored: StoredRun) -> None:
        """Ask the run's holders to stop; with no live holder, mark it cancelled at once."""
        with self._database.write() as connection:
            run = endings.lock_run(connection, stored.number)
            if run and run.status in UNDER_WAY:
                endings.stop(connection, run, "cancelled", None)
            elif run and run.status not in WHOLE:
                endings.end(connection, run, "cancelled", None)

    def delete(self, stored: StoredRun) -> None:
        with self._database.write() as connection:
            lock_tests(connection, self._workspace_id)
            if connection.execute(delete(runs).filter_by(number=stored.number)).rowcount:
                kept = ("suite", "suite_version", "system", "release")
                trace = {name: getattr(stored.run, name) for name in kept}
                connection.execute(
                    insert(deleted_runs), trace | {"workspace_id": self._workspace_id}
                )
            drop_unused_tests(connection, self._workspace_id)

    def _answer_set(self, connection: Connection, new: NewRun) -> str:
        run, handed_over = new.run, new.plan.answers_digest
        if run.rescored_from:
            source = {"workspace_id": self._workspace_id, "id": run.rescored_from}
            if inherited := connection.scalar(select(runs.c.answer_set).filter_by(**source)):
                return str(inherited)
        origin = digest([handed_over, new.tests.digest, run.repeats]) if handed_over else run.id
        return f"{digest(run.suite)}/{origin}"

    def _numbers(self, *conditions: ColumnElement[bool]) -> Select[Any]:
        own = select(runs.c.number).where(runs.c.workspace_id == self._workspace_id, *conditions)
        return own.order_by(runs.c.number.desc())

    def _select(
        self, *conditions: ColumnElement[bool], limit: int | None = None, skip: int = 0
    ) -> list[StoredRun]:
        chosen = self._numbers(*conditions).limit(limit).offset(skip or None)
        # One statement, since a lease that ends moves its totals to the run's row.
        query = _runs_with_leases.where(runs.c.number.in_(chosen.correlate(None)))
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        if abandoned := {row.number for row in rows if _is_abandoned(row) and not row.awaits_batch}:
            self._fail(abandoned)
            return self._select(*conditions, limit=limit, skip=skip)
        return [_stored(list(group)) for _, group in groupby(rows, lambda row: row.number)]

    def _fail(self, numbers: Iterable[int]) -> None:
        """With no worker left, only a reader can notice, and release the escrow."""
        minutes = ABANDONED_AFTER.total_seconds() / 60
        reason = f"Its worker went away, and no other took it up within {minutes:g} minutes."
        for number in numbers:
            with self._database.write() as connection:
                run = endings.lock_run(connection, number)
                if run and _is_abandoned(run):
                    endings.end(connection, run, run.stopping or "failed", reason)


def begin_attempt(connection: Connection, run: Row[Any], **changes: Any) -> Row[Any]:
    """Fence out whoever had the run, whose row is locked. Its failures count as missing again."""
    endings.close_leases(connection, run)
    attempt = run.attempt + 1
    begun = (
        update(runs)
        .filter_by(number=run.number)
        .values(attempt=attempt, tally=tally(connection, run.number, attempt).dump(), **changes)
        .values(announced_at=None, suggestions=None, crash_count=0)
        .values(dict.fromkeys(["stop_reason", "finished_at", "summary", "stopping", "seen_at"]))
    )
    return connection.execute(begun.returning(runs)).one()


_JSON_FIELDS = ("scorers", "indexes")
_PLAIN_FIELDS = [name for name in Run.model_fields if name not in (*_JSON_FIELDS, "escrow")]

_runs_with_leases = (
    select(
        runs,
        *ESCROW_COLUMNS,
        # A batch may take a day, and needs no worker meanwhile.
        exists()
        .where(batches.c.run == runs.c.number, batches.c.ending.is_(None))
        .label("awaits_batch"),
        leases.c.holder,
        leases.c.heartbeat_at,
        leases.c.cost_usd.label("lease_cost_usd"),
        leases.c.tally.label("lease_tally"),
    )
    .select_from(runs.outerjoin(budgets).outerjoin(leases))
    .order_by(runs.c.number.desc())
)


def _by_its_index(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """Beside a condition on the workspace, SQLite may as soon go through all of its runs."""
    return runs.c.number.in_(select(runs.c.number).where(condition).correlate(None))


def _is_abandoned(run: Row[Any]) -> bool:
    is_begun = run.status == "running" and run.seen_at is not None
    return is_begun and datetime.now(UTC) - run.seen_at > ABANDONED_AFTER


def _stored(rows: list[Row[Any]]) -> StoredRun:
    """From a row for each of the run's leases, or one if it has none."""
    row, held = rows[0], [lease for lease in rows if lease.holder]
    fields = {name: getattr(row, name) for name in _PLAIN_FIELDS}
    fields |= {name: from_json(getattr(row, name)) for name in _JSON_FIELDS}
    fields["cost_usd"], counts = endings.add_up(
        [(row.cost_usd, row.tally), *((lease.lease_cost_usd, lease.lease_tally) for lease in held)]
    )
    is_held = any(is_alive(lease.holder, lease.heartbeat_at) for lease in held)
    if row.status in UNDER_WAY and not (row.options or is_held):
        fields["status"] = "interrupted"
    return StoredRun(
        run=Run(**fields, escrow=escrow_of(row)),
        plan=Plan.model_validate_json(row.plan),
        number=row.number,
        test_set=row.test_set,
        launch_id=row.launch_id,
        budget_id=row.budget_id,
        summary=row.summary,
        is_capped=row.cap is not None,
        attempt=row.attempt,
        tally=counts,
        options=row.options,
        queued_by=row.queued_by,
        trial_of=row.trial_of,
        answer_set=row.answer_set,
        suggestions=row.suggestions,
        corrections=row.corrections,
    )
