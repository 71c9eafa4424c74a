"""The results of a run that pass a filter, found by index rather than by reading them all."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Select, exists, func, select, text

from calibrant.domain.case import Case
from calibrant.domain.result import Result, ResultFilter
from calibrant.store.cases import FIRST_PAGE_SIZE, tag_key
from calibrant.store.database import Database
from calibrant.store.results import Slot
from calibrant.store.runs import StoredRun
from calibrant.store.tables import RESULT_FILTERS, results, test_tags, tests


def filtered_slots(
    database: Database, stored: StoredRun, start: int, only: ResultFilter | None, tag: str | None
) -> Iterator[Slot]:
    """From the test at position `start` on, in order."""
    if only == "pending" and stored.run.status == "completed":
        return
    while True:
        query = _positions(stored, start, only, tag).limit(FIRST_PAGE_SIZE)
        with database.read() as connection:
            positions = connection.scalars(query).all()
            own_tests = select(tests.c.position, tests.c.body).filter_by(test_set=stored.test_set)
            own_results = select(results.c.position, results.c.repeat, results.c.body).filter_by(
                run=stored.number
            )
            found = connection.execute(own_tests.where(tests.c.position.in_(positions))).all()
            rows = connection.execute(own_results.where(results.c.position.in_(positions)))
            bodies = {(row.position, row.repeat): row.body for row in rows}
        for position, test in sorted(found):
            case = Case.model_validate_json(test)
            for repeat in range(stored.run.repeats):
                body = bodies.get((position, repeat))
                result = Result.model_validate_json(body) if body else Result(repeat=repeat)
                if only is None or result.is_among(only):
                    yield Slot(position, case, result)
        if len(positions) < FIRST_PAGE_SIZE:
            return
        start = positions[-1] + 1


def _positions(
    stored: StoredRun, start: int, only: ResultFilter | None, tag: str | None
) -> Select[Any]:
    """Of the tests that have the tag, and a repeat of that kind."""
    own_results = results.c.run == stored.number
    is_tagged = (test_tags.c.test_set == stored.test_set) & (test_tags.c.tag == tag_key(tag or ""))
    if only is not None and only != "pending":
        position = results.c.position
        query = select(position).distinct().where(own_results, text(RESULT_FILTERS[only]))
        if tag:
            query = query.where(exists().where(is_tagged, test_tags.c.position == position))
    else:
        position = test_tags.c.position if tag else tests.c.position
        query = select(position).where(is_tagged if tag else tests.c.test_set == stored.test_set)
        if only:  # A test that has not been reached has no row to be indexed.
            concluded = select(func.count(results.c.attempt)).where(
                own_results, results.c.position == position
            )
            query = query.where(concluded.scalar_subquery() < stored.run.repeats)
    return query.where(position >= start).order_by(position)
