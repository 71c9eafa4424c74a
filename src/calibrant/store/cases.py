"""Lists of tests, stored once however many suite versions and runs use them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from pydantic_core import from_json
from sqlalchemy import Connection, delete, exists, insert, select, update

from calibrant.domain.case import Case
from calibrant.domain.record import text_digest
from calibrant.domain.suite import Suite
from calibrant.store.database import Database, lock
from calibrant.store.spool import Spool
from calibrant.store.tables import runs, suite_versions, test_sets, test_tags, tests

PAGE_SIZE = 500
FIRST_PAGE_SIZE = 128
"""Enough for a usual page of a list, whose reader wants no more."""

Item = TypeVar("Item")


def pages(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while page := list(islice(remaining, PAGE_SIZE)):
        yield page


def lock_tests(connection: Connection, workspace_id: str) -> None:
    """For changes to a workspace's test sets and suites. Take it before locking any row."""
    lock(connection, f"tests of {workspace_id}")


def save_tests(connection: Connection, workspace_id: str, spool: Spool[Case]) -> int:
    """The id of the test set with exactly these tests, stored now if it is new."""
    lock_tests(connection, workspace_id)
    if (test_set := _set_holding(connection, workspace_id, spool)) is not None:
        return test_set
    created = insert(test_sets).values(
        workspace_id=workspace_id, digest=spool.digest, test_count=len(spool)
    )
    test_set = int(connection.execute(created.returning(test_sets.c.id)).scalar_one())
    _insert_tests(connection, test_set, spool, 0)
    return test_set


def grow_tests(connection: Connection, workspace_id: str, suite: Suite, spool: Spool[Case]) -> None:
    """If these tests only add to the suite's, put the new ones at the end of its set.

    Otherwise each of many small additions would store the whole suite again. A set that a run or
    another suite has stays as it is.
    """
    lock_tests(connection, workspace_id)
    own = test_sets.c.id == suite.test_set
    unshared = select(test_sets.c.digest).where(
        own,
        ~exists().where(runs.c.test_set == test_sets.c.id),
        ~exists().where(
            suite_versions.c.test_set == test_sets.c.id, suite_versions.c.suite_id != suite.id
        ),
    )
    if (
        len(spool) > suite.test_count
        and _set_holding(connection, workspace_id, spool) is None
        and connection.scalar(unshared) == spool.digest_of_first(suite.test_count)
    ):
        grown = update(test_sets).where(own).values(digest=spool.digest, test_count=len(spool))
        connection.execute(grown)
        _insert_tests(connection, suite.test_set, spool, suite.test_count)


def _set_holding(connection: Connection, workspace_id: str, spool: Spool[Case]) -> int | None:
    query = select(test_sets.c.id).filter_by(workspace_id=workspace_id, digest=spool.digest)
    test_set: int | None = connection.scalar(query)
    return test_set


def _insert_tests(connection: Connection, test_set: int, spool: Spool[Case], start: int) -> None:
    for page in pages(islice(enumerate(spool.bodies()), start, None)):
        rows = [{"test_set": test_set, "position": at, "body": body} for at, body in page]
        connection.execute(insert(tests), rows)
        tags = [
            {"test_set": test_set, "position": at, "tag": key}
            for at, body in page
            if '"tags":' in body
            for key in set(map(tag_key, from_json(body).get("tags", ())))
        ]
        if tags:
            connection.execute(insert(test_tags), tags)


def tag_key(tag: str) -> str:
    """The same in any letter case, and short enough for an index."""
    return text_digest(tag.casefold())


def read_test_page(
    connection: Connection, test_set: int, start: int, size: int = PAGE_SIZE
) -> list[str]:
    """The bodies of the tests from position `start` on, a page's worth."""
    query = (
        select(tests.c.body)
        .where(tests.c.test_set == test_set, tests.c.position >= start)
        .order_by(tests.c.position)
        .limit(size)
    )
    return list(connection.scalars(query))


def read_tests(database: Database, test_set: int, start: int = 0) -> Iterator[Case]:
    return map(Case.model_validate_json, read_test_bodies(database, test_set, start))


def read_test_bodies(database: Database, test_set: int, start: int = 0) -> Iterator[str]:
    size = FIRST_PAGE_SIZE
    while True:
        with database.read() as connection:
            bodies = read_test_page(connection, test_set, start, size)
        yield from bodies
        if len(bodies) < size:
            return
        start, size = start + size, PAGE_SIZE


def drop_unused_tests(connection: Connection, workspace_id: str) -> None:
    lock_tests(connection, workspace_id)
    connection.execute(
        delete(test_sets).where(
            test_sets.c.workspace_id == workspace_id,
            ~exists().where(runs.c.test_set == test_sets.c.id),
            ~exists().where(suite_versions.c.test_set == test_sets.c.id),
        )
    )
