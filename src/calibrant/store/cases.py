"""Immutable lists of tests, stored once however many suite versions and runs use them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from pydantic_core import from_json
from sqlalchemy import Connection, delete, exists, insert, select

from calibrant.domain.case import Case
from calibrant.domain.record import text_digest
from calibrant.store.database import Database, lock
from calibrant.store.spool import Spool
from calibrant.store.tables import runs, suite_versions, test_sets, test_tags, tests

PAGE_SIZE = 500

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
    identity = {"workspace_id": workspace_id, "digest": spool.digest}
    test_set: int | None = connection.scalar(select(test_sets.c.id).filter_by(**identity))
    if test_set is not None:
        return test_set
    created = insert(test_sets).values(**identity, test_count=len(spool)).returning(test_sets.c.id)
    test_set = int(connection.execute(created).scalar_one())
    for page in pages(enumerate(spool.bodies())):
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
    return test_set


def tag_key(tag: str) -> str:
    """The same in any letter case, and short enough for an index."""
    return text_digest(tag.casefold())


def read_test_page(connection: Connection, test_set: int, start: int) -> list[str]:
    """The bodies of the tests from position `start` on, a page's worth."""
    query = (
        select(tests.c.body)
        .where(tests.c.test_set == test_set, tests.c.position >= start)
        .order_by(tests.c.position)
        .limit(PAGE_SIZE)
    )
    return list(connection.scalars(query))


def read_tests(database: Database, test_set: int, start: int = 0) -> Iterator[Case]:
    while True:
        with database.read() as connection:
            bodies = read_test_page(connection, test_set, start)
        yield from map(Case.model_validate_json, bodies)
        if len(bodies) < PAGE_SIZE:
            return
        start += PAGE_SIZE


def drop_unused_tests(connection: Connection, workspace_id: str) -> None:
    lock_tests(connection, workspace_id)
    connection.execute(
        delete(test_sets).where(
            test_sets.c.workspace_id == workspace_id,
            ~exists().where(runs.c.test_set == test_sets.c.id),
            ~exists().where(suite_versions.c.test_set == test_sets.c.id),
        )
    )
