"""Results, keyed by run, the test's position in that run, and the repeat."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields
from operator import add, attrgetter
from typing import NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, Connection, Integer, bindparam, func, select, true

from calibrant.domain.case import Case
from calibrant.domain.result import Result
from calibrant.store.cases import FIRST_PAGE_SIZE, PAGE_SIZE, pages
from calibrant.store.database import Database, overwrite
from calibrant.store.tables import results, tests

Placed = tuple[int, Result]
"""A result and its test's position."""


class Slot(NamedTuple):
    position: int
    case: Case
    result: Result


@dataclass(slots=True)
class Tally:
    """Counts over results that are concluded."""

    done: int = 0
    scored: int = 0
    score_sum: float = 0.0
    passed: int = 0
    errors: int = 0
    refusals: int = 0
    truncated: int = 0

    def count(self, result: Result) -> None:
        self.done += 1
        self.errors += result.status == "error"
        self.refusals += result.refusal
        self.truncated += bool(result.answer and result.answer.truncated)
        if result.score is not None:
            self.scored += 1
            self.score_sum += result.score
            self.passed += bool(result.passed)

    def dump(self) -> str:
        return to_json(_counts(self)).decode()

    @classmethod
    def load(cls, text: str | None) -> "Tally":
        return cls(*from_json(text or "[]"))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(add, _counts(self), _counts(other)))


_counts = attrgetter(*(field.name for field in fields(Tally)))


def write_results(
    connection: Connection, run_number: int, placed: Iterable[Placed], attempt: int = 0
) -> None:
    for page in pages(placed):
        rows = [
            {
                "run": run_number,
                "position": position,
                "repeat": result.repeat,
                "is_missing_work": result.is_missing_work,
                "attempt": None if result.status == "pending" else attempt,
                "is_error": result.status == "error",
                "is_refusal": result.refusal,
                "is_truncated": bool(result.answer and result.answer.truncated),
                "passed": result.passed,
                "score": result.score,
                "body": result.model_dump_json(exclude_defaults=True),
            }
            for position, result in page
        ]
        overwrite(connection, results, rows)


def read_slots(
    database: Database,
    run_number: int,
    test_set: int,
    repeats: int,
    positions: range,
    *,
    missing_in: int | None = None,
) -> Iterator[Slot]:
    """Every test and repeat in order, a page at a time so that no lock or cursor is held.

    With `missing_in`, only those that the attempt of that number has yet to do.
    """
    result_page = _RESULT_PAGE if missing_in is None else _MISSING_PAGE
    start, size = positions.start, FIRST_PAGE_SIZE
    while start < positions.stop:
        last = min(start + size, positions.stop) - 1
        page = {"first": start, "last": last}
        with database.read() as connection:
            found = connection.execute(_TEST_PAGE, page | {"test_set": test_set}).all()
            rows = connection.execute(result_page, {**page, "run": run_number, "at": missing_in})
            stored = {row[:2]: row[2:] for row in rows.all()}
        for position, test in found:
            case = None
            for repeat in range(repeats):
                body, wanted = stored.get((position, repeat), (None, True))
                if wanted:
                    case = case or Case.model_validate_json(test)
                    result = Result.model_validate_json(body) if body else Result(repeat=repeat)
                    yield Slot(position, case, result)
        start, size = last + 1, PAGE_SIZE


def read_chosen_slots(
    database: Database, run_number: int, test_set: int, chosen: Collection[tuple[int, int]]
) -> Iterator[Slot]:
    """At most a page of them, each named by its test's position and its repeat."""
    which: dict[str, object] = {"positions": [position for position, _ in chosen]}
    with database.read() as connection:
        found = dict(connection.execute(_CHOSEN_TESTS, which | {"test_set": test_set}).all())
        rows = connection.execute(_CHOSEN_RESULTS, which | {"run": run_number})
        bodies = {(position, repeat): body for position, repeat, body in rows}
    for position, repeat in chosen:
        body = bodies.get((position, repeat))
        result = Result.model_validate_json(body) if body else Result(repeat=repeat)
        yield Slot(position, Case.model_validate_json(found[position]), result)


def tally(connection: Connection, run_number: int, attempt: int) -> Tally:
    """Counts over the results that this attempt has concluded, or need not touch."""
    query = select(
        func.count(),
        func.count(results.c.score),
        func.coalesce(func.sum(results.c.score), 0.0),
        func.count().filter(results.c.passed),
        func.count().filter(results.c.is_error),
        func.count().filter(results.c.is_refusal),
        func.count().filter(results.c.is_truncated),
    ).where(results.c.run == run_number, _is_done(attempt))
    return Tally(*connection.execute(query).one())


def _is_done(attempt: int | ColumnElement[int]) -> ColumnElement[bool]:
    """A failure counts as done until the next attempt, so that no takeover pays for it again."""
    return ~results.c.is_missing_work | (func.coalesce(results.c.attempt, -1) == attempt)


# Built once: for a single result, building them would take longer than running them.
_FIRST_AND_LAST = (bindparam("first", type_=Integer), bindparam("last", type_=Integer))
_TEST_PAGE = (
    select(tests.c.position, tests.c.body)
    .where(tests.c.test_set == bindparam("test_set"), tests.c.position.between(*_FIRST_AND_LAST))
    .order_by(tests.c.position)
)
_BODIES = select(results.c.position, results.c.repeat, results.c.body).where(
    results.c.run == bindparam("run"), results.c.position.between(*_FIRST_AND_LAST)
)
_RESULT_PAGE = _BODIES.add_columns(true())
_MISSING_PAGE = _BODIES.add_columns(~_is_done(bindparam("at")))
_POSITIONS = bindparam("positions", expanding=True, type_=Integer)
_CHOSEN_TESTS = select(tests.c.position, tests.c.body).where(
    tests.c.test_set == bindparam("test_set"), tests.c.position.in_(_POSITIONS)
)
_CHOSEN_RESULTS = select(results.c.position, results.c.repeat, results.c.body).where(
    results.c.run == bindparam("run"), results.c.position.in_(_POSITIONS)
)
