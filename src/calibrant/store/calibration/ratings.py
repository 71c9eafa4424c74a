"""Ratings and skips, and the runs whose answers they are about."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    bindparam,
    delete,
    exists,
    func,
    select,
    tuple_,
)

from calibrant.domain.rating import Offer, Rater, Rating
from calibrant.domain.record import digest, new_id
from calibrant.store.calibration.tables import rating_queue, rating_stamps, ratings
from calibrant.store.database import upsert_into
from calibrant.store.runs import StoredRun
from calibrant.store.tables import runs, suites
from calibrant.store.workspaces import Workspace

_IDENTITY = ("workspace_id", "answer_set", "scorer_key", "rubric_version", "answer", "rater_id")


class Topic(NamedTuple):
    """Some answers, under one standard."""

    answer_set: str
    scorer_key: str
    rubric_version: str


class Mark(NamedTuple):
    """The bare figures of a rating. Without a score it is a skip."""

    answer: str
    rater_id: str
    recorded_by: str
    score: float | None


class NewRating(NamedTuple):
    topic: Topic
    mark: Mark
    offer: Offer
    rater: Rater
    test_result_id: str
    test_id: str
    reasoning: str | None
    duration_ms: float | None


class StoredRating(NamedTuple):
    topic: Topic
    answer: str
    rating: Rating


class Queued(NamedTuple):
    run_id: str
    result: int
    note: str


class Ratings:
    def __init__(self, workspace: Workspace) -> None:
        self._database = workspace.database
        self._workspace_id = workspace.id

    def put(self, new_ratings: Collection[NewRating]) -> list[str]:
        """All or none, and their ids. Rating again keeps the offer; a skip replaces nothing."""
        ids = []
        with self._database.write() as connection:
            insert = upsert_into(connection, ratings)
            changes = {
                name: insert.excluded[name]
                for name in ("score", "body", "recorded_by", "updated_at")
            }
            rate = insert.on_conflict_do_update(index_elements=_IDENTITY, set_=changes)
            skip = insert.on_conflict_do_update(
                index_elements=_IDENTITY, set_={"answer": ratings.c.answer}
            )
            skipping, rating = (each.returning(ratings.c.id) for each in (skip, rate))
            for new in new_ratings:
                statement = skipping if new.mark.score is None else rating
                ids.append(connection.execute(statement, self._row(new)).scalar_one())
            self._stamp(connection, {new.topic.answer_set for new in new_ratings})
        return ids

    def retract(self, rating_id: str) -> bool:
        with self._database.write() as connection:
            gone = delete(ratings).filter_by(id=rating_id, workspace_id=self._workspace_id)
            answer_sets = connection.scalars(gone.returning(ratings.c.answer_set)).all()
            self._stamp(connection, answer_sets)
        return bool(answer_sets)

    def get(self, rating_id: str) -> StoredRating | None:
        return next(iter(self._select(ratings.c.id == rating_id)), None)

    def of(
        self,
        topics: Collection[Topic],
        *,
        rater_id: str | None = None,
        start: int = 0,
        limit: int | None = None,
    ) -> list[StoredRating]:
        """Oldest first, without skips."""
        conditions: list[ColumnElement[bool]] = [tuple_(*_TOPIC).in_(topics)]
        if rater_id is not None:
            conditions.append(ratings.c.rater_id == rater_id)
        return self._select(*conditions, start=start, limit=limit)

    def marks(self, topic: Topic) -> list[Mark]:
        query = (
            select(*(ratings.c[name] for name in Mark._fields))
            .filter_by(workspace_id=self._workspace_id, **topic._asdict())
            .order_by(ratings.c.number)
        )
        with self._database.read() as connection:
            return [Mark(*row) for row in connection.execute(query)]

    def topics(
        self, *, answer_set: str | None = None, suite: str | None = None
    ) -> dict[Topic, int]:
        """How many ratings each has, the latest rated first. `suite` is an id or a name."""
        query = (
            select(*_TOPIC, func.count())
            .where(ratings.c.workspace_id == self._workspace_id, ratings.c.score.is_not(None))
            .group_by(*_TOPIC)
            .order_by(func.max(ratings.c.number).desc())
        )
        if answer_set is not None:
            query = query.where(ratings.c.answer_set == answer_set)
        if suite is not None:
            of_suite = select(runs.c.answer_set).where(self._is_own_run(), _is_of(suite))
            query = query.where(ratings.c.answer_set.in_(of_suite))
        with self._database.read() as connection:
            return {Topic(*row[:3]): row[3] for row in connection.execute(query)}

    def basis(self) -> str | None:
        """Changes with the ratings, the runs that they count for and those runs' suites."""
        stamps = select(rating_stamps.c.stamp).filter_by(workspace_id=self._workspace_id)
        rated = stamps.with_only_columns(rating_stamps.c.answer_set)
        scored = (
            select(runs.c.number, runs.c.finished_at, suites.c.version)
            .select_from(runs.outerjoin(suites))
            .where(self._is_own_run(), runs.c.answer_set.in_(rated))
        )
        with self._database.read() as connection:
            if not (found := sorted(connection.scalars(stamps))):
                return None
            # Asked for this order, a database would go through every run.
            return digest([*found, *sorted(map(tuple, connection.execute(scored)))])

    def bases(self, answer_set: str) -> dict[str, str]:
        """By each scorer that these answers are rated under: a digest of its ratings and skips."""
        which = {"workspace_id": self._workspace_id, "answer_set": answer_set}
        with self._database.read() as connection:
            return {key: digest(state) for key, *state in connection.execute(_STATES, which)}

    def drop_if_unused(self, answer_set: str) -> None:
        """The ratings of answers that no run holds any more."""
        with self._database.write() as connection:
            for table in (ratings, rating_stamps):
                connection.execute(
                    delete(table)
                    .filter_by(workspace_id=self._workspace_id, answer_set=answer_set)
                    .where(~exists().where(self._is_own_run(), runs.c.answer_set == answer_set))
                )

    def queue(self, results: Iterable[tuple[StoredRun, int]], note: str) -> None:
        now = datetime.now(UTC)
        rows = [
            {"run": stored.number, "result": number, "note": note, "created_at": now}
            for stored, number in results
        ]
        if rows:
            with self._database.write() as connection:
                connection.execute(
                    upsert_into(connection, rating_queue).on_conflict_do_nothing(), rows
                )

    def queued(
        self, limit: int, *, answer_set: str | None = None, suite: str | None = None
    ) -> list[Queued]:
        """The latest first."""
        query = (
            select(runs.c.id, rating_queue.c.result, rating_queue.c.note)
            .select_from(rating_queue.join(runs))
            .where(self._is_own_run())
            .order_by(rating_queue.c.created_at.desc(), *rating_queue.primary_key)
            .limit(limit)
        )
        if answer_set is not None:
            query = query.where(runs.c.answer_set == answer_set)
        if suite is not None:
            query = query.where(_is_of(suite))
        with self._database.read() as connection:
            return [Queued(*row) for row in connection.execute(query)]

    def _stamp(self, connection: Connection, answer_sets: Iterable[str]) -> None:
        """Last in a transaction, and in one order, or two raters could each wait for the other."""
        for answer_set in sorted(answer_sets):
            key = {"workspace_id": self._workspace_id, "answer_set": answer_set}
            stamp = {"stamp": new_id("stamp")}
            connection.execute(
                upsert_into(connection, rating_stamps)
                .values(key | stamp)
                .on_conflict_do_update(index_elements=list(key), set_=stamp)
            )

    def _is_own_run(self) -> ColumnElement[bool]:
        return runs.c.workspace_id == self._workspace_id

    def _row(self, new: NewRating) -> dict[str, Any]:
        now = datetime.now(UTC)
        names = ("rater", "test_result_id", "test_id", "reasoning", "duration_ms")
        return {
            **new.topic._asdict(),
            **new.mark._asdict(),
            "id": new_id("rating"),
            "workspace_id": self._workspace_id,
            "offer": new.offer.model_dump_json(),
            "body": to_json({name: getattr(new, name) for name in names}).decode(),
            "created_at": now,
            "updated_at": now,
        }

    def _select(
        self, *conditions: ColumnElement[bool], start: int = 0, limit: int | None = None
    ) -> list[StoredRating]:
        query = (
            select(ratings)
            .where(ratings.c.workspace_id == self._workspace_id, ratings.c.score.is_not(None))
            .where(*conditions)
            .order_by(ratings.c.number)
            .offset(start or None)
            .limit(limit)
        )
        with self._database.read() as connection:
            return list(map(_stored, connection.execute(query)))


_TOPIC = [ratings.c[name] for name in Topic._fields]
# Built once, since a list asks it of every run. A change may be committed after a later one, so
# the latest time alone would miss it.
_STATES = (
    select(ratings.c.scorer_key, func.count(), func.max(ratings.c.updated_at))
    .add_columns(func.sum(ratings.c.score))
    .filter_by(workspace_id=bindparam("workspace_id"), answer_set=bindparam("answer_set"))
    .group_by(ratings.c.scorer_key)
    .having(func.count(ratings.c.score) > 0)
)


def _is_of(suite: str) -> ColumnElement[bool]:
    return (runs.c.suite_id == suite) | (runs.c.suite == suite)


def _stored(row: Row[Any]) -> StoredRating:
    names = ("id", "scorer_key", "rubric_version", "score", "created_at", "updated_at")
    rating = Rating(
        **{name: getattr(row, name) for name in names},
        **from_json(row.body),
        workspace=row.workspace_id,
        offer=from_json(row.offer),
    )
    return StoredRating(
        Topic(row.answer_set, row.scorer_key, row.rubric_version), row.answer, rating
    )
