"""Lists of tests, stored once however many suite versions and runs use them."""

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
    alike = select(test_sets.c.id).filter_by(workspace_id=workspace_id, digest=spool.digest)
    if (found := connection.scalar(alike)) is not None:
        return int(found)
    created = insert(test_sets).values(
        workspace_id=workspace_id, digest=spool.digest, test_count=len(spool)
    )
    test_set = int(connection.execute(created.returning(test_sets.c.id)).scalar_one())
    _insert_tests(connection, test_set, spool)
    return test_set


def _insert_tests(connection: Connection, test_set: int, spool: Spool[Case]) -> None:
    for page in pages(enumerate(spool.bodies())):
        rows, tags = [], []
        for position, body in page:
            place, fields = {"test_set": test_set, "position": position}, from_json(body)
            rows.append(place | {"id_key": id_key(fields.get("id", "")), "body": body})
            tags += [place | {"tag": key} for key in set(map(tag_key, fields.get("tags", ())))]
        connection.execute(insert(tests), rows)
        if tags:
            connection.execute(insert(test_tags), tags)


def id_key(test_id: str) -> str:
    """Short enough for an index. Two ids may share one, so check what it finds."""
    return text_digest(test_id)


def tag_key(tag: str) -> str:
    """The same in any letter case, and short enough for an index."""
    return text_digest(tag.casefold())


def read_tests(database: Database, test_set: int) -> Iterator[Case]:
    query = select(tests.c.body).filter_by(test_set=test_set).order_by(tests.c.position)
    start, size = 0, FIRST_PAGE_SIZE
    while True:
        with database.read() as connection:
            bodies = connection.scalars(query.where(tests.c.position >= start).limit(size)).all()
        yield from map(Case.model_validate_json, bodies)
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
