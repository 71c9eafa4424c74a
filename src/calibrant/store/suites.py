"""Suites and their versions."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, insert, or_, select, update

from calibrant.domain.case import Case
from calibrant.domain.record import new_id
from calibrant.domain.suite import Suite, SuiteSpec
from calibrant.errors import ConflictError
from calibrant.store.amendments import (
    Change,
    find_bodies,
    has_exactly,
    read_bodies,
    write_amendments,
)
from calibrant.store.cases import drop_unused_tests, lock_tests, pages, save_tests
from calibrant.store.database import Database
from calibrant.store.names import LONGEST_NAME, check_name
from calibrant.store.spool import Spool
from calibrant.store.tables import suite_versions, suites


class Suites:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id

    def all(self) -> list[Suite]:
        with self._database.read() as connection:
            return list(map(_suite, connection.execute(self._query().order_by(suites.c.name))))

    def names(self, ids: list[str] | None = None) -> dict[str, str]:
        """By id, in the order of the names. By default, of every suite."""
        query = select(suites.c.id, suites.c.name).filter_by(workspace_id=self._workspace_id)
        if ids is not None:
            query = query.where(suites.c.id.in_(ids))
        with self._database.read() as connection:
            return dict(connection.execute(query.order_by(suites.c.name)).all())

    def find(self, name_or_id: str, version: int | None = None) -> Suite | None:
        with self._database.read() as connection:
            return self._find(connection, name_or_id, version)

    def tests(self, suite: Suite, start: int = 0) -> Iterator[Case]:
        return map(Case.model_validate_json, read_bodies(self._database, suite, start))

    def find_tests(self, suite: Suite, test_ids: Iterable[str]) -> dict[str, Case]:
        """Those that it has, by id."""
        with self._database.read() as connection:
            return {
                test_id: Case.model_validate_json(body)
                for page in pages(test_ids)
                for test_id, (_, body) in find_bodies(connection, suite, page).items()
            }

    def create(self, spec: SuiteSpec, tests: Spool[Case], folder: str | None) -> Suite:
        with self._editing() as connection:
            self._require_free(connection, spec.name)
            return self._save(connection, None, spec, tests, folder)

    def create_beside(self, spec: SuiteSpec, tests: Spool[Case], folder: str | None) -> Suite:
        """Under its own name or, if that is taken, as `NAME (2)`, `NAME (3)` and so on."""
        with self._editing() as connection:
            name, number = spec.name, 1
            while self._find(connection, name):
                number += 1
                ending = f" ({number})"
                name = spec.name[: LONGEST_NAME - len(ending)] + ending
            named = spec.model_copy(update={"name": name})
            return self._save(connection, None, named, tests, folder)

    def put(self, spec: SuiteSpec, tests: Spool[Case], folder: str | None) -> Suite:
        """Create the suite of that name, or bring it up to date."""
        with self._editing() as connection:
            return self._save(connection, self._find(connection, spec.name), spec, tests, folder)

    def revise(self, suite: Suite, spec: SuiteSpec, changes: Iterable[Change] = ()) -> Suite:
        """The next version after `suite`, which must still be the latest, if anything changes."""
        check_name(spec.name, "suite")
        with self._editing() as connection:
            latest = self._find(connection, suite.id)
            if latest is None or latest.version != suite.version:
                raise ConflictError(
                    f"The suite {suite.name!r} changed while it was being edited. Try again."
                )
            if spec.name != suite.name:
                self._require_free(connection, spec.name)
            counts = write_amendments(connection, suite, changes)
            if counts is None and _dump(spec) == _dump(suite.spec):
                return suite
            contents = _contents_of(suite) | (counts or {})
            version = suite.version + 1
            return self._add_version(connection, suite.id, version, spec, suite.folder, contents)

    def delete(self, suite: Suite) -> None:
        with self._editing() as connection:
            connection.execute(
                delete(suites).filter_by(id=suite.id, workspace_id=self._workspace_id)
            )
            drop_unused_tests(connection, self._workspace_id)

    @contextmanager
    def _editing(self) -> Iterator[Connection]:
        with self._database.write() as connection:
            lock_tests(connection, self._workspace_id)
            yield connection

    def _save(
        self,
        connection: Connection,
        latest: Suite | None,
        spec: SuiteSpec,
        tests: Spool[Case],
        folder: str | None,
    ) -> Suite:
        """What changes nothing makes no version."""
        check_name(spec.name, "suite")
        if latest is None:
            suite_id, version = new_id("suite"), 1
            connection.execute(
                insert(suites).values(
                    id=suite_id, workspace_id=self._workspace_id, name=spec.name, version=version
                )
            )
        elif (_dump(latest.spec), latest.folder) == (_dump(spec), folder) and (
            has_exactly(connection, latest, tests)
        ):
            return latest
        else:
            suite_id, version = latest.id, latest.version + 1
        contents = {
            "test_set": save_tests(connection, self._workspace_id, tests),
            "base_version": version,
            "position_count": len(tests),
            "test_count": len(tests),
        }
        return self._add_version(connection, suite_id, version, spec, folder, contents)

    def _add_version(
        self,
        connection: Connection,
        suite_id: str,
        version: int,
        spec: SuiteSpec,
        folder: str | None,
        contents: dict[str, int],
    ) -> Suite:
        connection.execute(
            update(suites).filter_by(id=suite_id).values(name=spec.name, version=version)
        )
        connection.execute(
            insert(suite_versions).values(
                suite_id=suite_id,
                version=version,
                spec=_dump(spec),
                folder=folder,
                created_at=datetime.now(UTC),
                **contents,
            )
        )
        return _suite(connection.execute(self._query().where(suites.c.id == suite_id)).one())

    def _require_free(self, connection: Connection, name: str) -> None:
        if self._find(connection, name):
            raise ConflictError(
                f"A suite called {name!r} already exists. Choose another name, or edit that suite.",
                field="name",
            )

    def _find(
        self, connection: Connection, name_or_id: str, version: int | None = None
    ) -> Suite | None:
        named = or_(suites.c.id == name_or_id, suites.c.name == name_or_id)
        row = connection.execute(self._query(version).where(named)).first()
        return _suite(row) if row else None

    def _query(self, version: int | None = None) -> Select[Any]:
        wanted = suites.c.version if version is None else version
        return (
            select(suite_versions)
            .select_from(suites.join(suite_versions))
            .where(suites.c.workspace_id == self._workspace_id, suite_versions.c.version == wanted)
        )


def _dump(spec: SuiteSpec) -> str:
    return spec.model_dump_json(exclude_defaults=True)


def _contents_of(version: Suite | Row[Any]) -> dict[str, int]:
    """Where its tests are."""
    names = ("test_set", "base_version", "position_count", "test_count")
    return {name: getattr(version, name) for name in names}


def _suite(row: Row[Any]) -> Suite:
    spec = SuiteSpec.model_validate_json(row.spec)
    return Suite(
        id=row.suite_id,
        name=spec.name,
        version=row.version,
        spec=spec,
        folder=row.folder,
        created_at=row.created_at,
        **_contents_of(row),
    )
