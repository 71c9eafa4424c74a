"""Results, keyed by run, the test's position in that run, and the repeat."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, Executable, func, select

from calibrant.domain.case import Case
from calibrant.domain.result import Result
from calibrant.store.cases import PAGE_SIZE, pages, read_test_page
from calibrant.store.database import Database, upsert_into
from calibrant.store.tables import results

Placed = tuple[int, Result]
"""A result and its test's position."""


class Slot(NamedTuple):
    position: int
    case: Case
    result: Result


class Tally(NamedTuple):
    done_count: int
    scored_count: int
    score_sum: float


_upserts: dict[str, Executable] = {}


def _upsert(connection: Connection) -> Executable:
    """Built once for each dialect, since building it costs more than running it."""
    dialect = connection.dialect.name
    if dialect not in _upserts:
        insert = upsert_into(connection, results)
        _upserts[dialect] = insert.on_conflict_do_update(
            index_elements=list(results.primary_key),
            set_={name: insert.excluded[name] for name in ("is_missing_work", "score", "body")},
        )
    return _upserts[dialect]


def write_results(connection: Connection, run_number: int, placed: Iterable[Placed]) -> None:
    for page in pages(placed):
        rows = [
            {
                "run": run_number,
                "position": position,
                "repeat": result.repeat,
                "is_missing_work": result.is_missing_work,
                "score": result.score,
                "body": result.model_dump_json(exclude_defaults=True),
            }
            for position, result in page
        ]
        connection.execute(_upsert(connection), rows)


def read_slots(
    database: Database, run_number: int, test_set: int, repeats: int, start: int = 0
) -> Iterator[Slot]:
    """Every test and repeat in order, a page at a time so that no lock or cursor is held."""
    while True:
        query = select(results.c.position, results.c.repeat, results.c.body).where(
            results.c.run == run_number, results.c.position.between(start, start + PAGE_SIZE - 1)
        )
        with database.read() as connection:
            tests = read_test_page(connection, test_set, start)
            stored = {(at, repeat): body for at, repeat, body in connection.execute(query).all()}
        for position, test in enumerate(tests, start):
            case = Case.model_validate_json(test)
            for repeat in range(repeats):
                body = stored.get((position, repeat))
                result = Result.model_validate_json(body) if body else Result(repeat=repeat)
                yield Slot(position, case, result)
        if len(tests) < PAGE_SIZE:
            return
        start += PAGE_SIZE


def tally(database: Database, run_number: int) -> Tally:
    """Counts over the results that lack nothing."""
    query = select(
        func.count(), func.count(results.c.score), func.coalesce(func.sum(results.c.score), 0.0)
    ).where(results.c.run == run_number, ~results.c.is_missing_work)
    with database.read() as connection:
        return Tally(*connection.execute(query).one())
