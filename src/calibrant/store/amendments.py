"""A suite's tests: a test set, and the tests that have since been added, corrected or removed.

So changing one test costs the same in a suite of any size. A test keeps its position, a removed
one leaves a gap, and a new one goes at the end.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, Select, insert, select, union

from calibrant.domain.case import Case
from calibrant.domain.suite import Suite
from calibrant.store.cases import FIRST_PAGE_SIZE, PAGE_SIZE, id_key, pages
from calibrant.store.database import Database
from calibrant.store.spool import Spool, body_of, digest_of
from calibrant.store.tables import amendments, test_sets, tests

Change = tuple[str, Case | None]
"""A test's id, and what that test is to be. None removes it."""


def read_bodies(database: Database, suite: Suite, start: int = 0) -> Iterator[str]:
    """After the first `start` tests. No connection is held between pages."""
    for positions in _pages_from(_position_of(database, suite, start), suite):
        with database.read() as connection:
            bodies = _bodies_at(connection, suite, positions)
        yield from bodies.values()


def find_bodies(
    connection: Connection, suite: Suite, test_ids: Collection[str]
) -> dict[str, tuple[int, str]]:
    """By id, the position and body of those that the suite has. Give at most a page of ids."""
    keys = list(map(id_key, test_ids))
    in_set = select(tests.c.position).filter_by(test_set=suite.test_set)
    ever_there = union(
        in_set.where(tests.c.id_key.in_(keys)),
        _amended(suite).where(amendments.c.id_key.in_(keys)),
    )
    bodies = _bodies_at(connection, suite, list(connection.scalars(ever_there)))
    found = {from_json(body).get("id"): (position, body) for position, body in bodies.items()}
    return {test_id: found[test_id] for test_id in test_ids if test_id in found}


def has_exactly(connection: Connection, suite: Suite, spool: Spool[Case]) -> bool:
    if suite.test_count != len(spool):
        return False
    if suite.version == suite.base_version:
        query = select(test_sets.c.digest).filter_by(id=suite.test_set)
        return bool(connection.scalar(query) == spool.digest)
    in_pages = (_bodies_at(connection, suite, positions) for positions in _pages_from(0, suite))
    return digest_of(body for page in in_pages for body in page.values()) == spool.digest


def write_amendments(
    connection: Connection, suite: Suite, changes: Iterable[Change]
) -> dict[str, int] | None:
    """For the version after `suite`, and with each id once. Gives its counts; None if no change."""
    test_count, position_count, is_changed = suite.test_count, suite.position_count, False
    next_version = {
        "suite_id": suite.id,
        "base_version": suite.base_version,
        "version": suite.version + 1,
    }
    for page in pages(changes):
        present, rows = find_bodies(connection, suite, dict(page)), []
        for test_id, case in page:
            position, old = present.get(test_id, (position_count, None))
            new = body_of(case) if case else None
            if new != old:
                key = id_key(test_id) if new else None
                rows.append(next_version | {"position": position, "id_key": key, "body": new})
                position_count += old is None
                test_count += (old is None) - (new is None)
        if rows:
            connection.execute(insert(amendments), rows)
            is_changed = True
    return {"test_count": test_count, "position_count": position_count} if is_changed else None


def _position_of(database: Database, suite: Suite, index: int) -> int:
    position = index
    if 0 < index < suite.position_count and suite.test_count < suite.position_count:
        with database.read() as connection:
            gaps = connection.scalars(_amended(suite).where(amendments.c.id_key.is_(None))).all()
        for gap in sorted(gaps):
            position += gap <= position
    return position


def _pages_from(start: int, suite: Suite) -> Iterator[range]:
    size = FIRST_PAGE_SIZE
    while start < suite.position_count:
        yield range(start, start + size)
        start, size = start + size, PAGE_SIZE


def _bodies_at(
    connection: Connection, suite: Suite, positions: range | list[int]
) -> dict[int, str]:
    """In order, and without the gaps."""

    def is_wanted(position: ColumnElement[int]) -> ColumnElement[bool]:
        if isinstance(positions, range):
            return position.between(positions[0], positions[-1])
        return position.in_(positions)

    in_set = select(tests.c.position, tests.c.body).filter_by(test_set=suite.test_set)
    rows = list(connection.execute(in_set.where(is_wanted(tests.c.position))))
    if suite.version > suite.base_version:
        since = _amended(suite).add_columns(amendments.c.body).order_by(amendments.c.version)
        rows += connection.execute(since.where(is_wanted(amendments.c.position)))
    latest = dict(map(tuple, rows))
    return {position: body for position, body in sorted(latest.items()) if body}


def _amended(suite: Suite) -> Select[Any]:
    """The positions that have been changed, up to this version."""
    own = select(amendments.c.position).filter_by(
        suite_id=suite.id, base_version=suite.base_version
    )
    return own.where(amendments.c.version <= suite.version)
