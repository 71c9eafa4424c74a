"""Impressions, each with its answers and its pick."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, insert, select

from calibrant.domain.arena import Impression, Judged, Pick, VariantAnswer, Vote
from calibrant.domain.case import question_text
from calibrant.domain.record import digest
from calibrant.domain.result import Result
from calibrant.store.arena.tables import answers, impressions, picks, presets
from calibrant.store.cases import PAGE_SIZE, pages
from calibrant.store.database import Database, lock, upsert_into

_WITH_PICKS = impressions.outerjoin(picks)
_PICK_COLUMNS = (picks.c.outcome, picks.c.winner, picks.c.picked_by, picks.c.picked_at)


class Impressions:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id
        self._is_ours = impressions.c.workspace_id == workspace_id

    def add(self, keyed: Iterable[tuple[str | None, Impression]]) -> list[str]:
        """Each with the key that its sender knows it by, if any. Gives the ids, in order.

        Where a key has been seen before, nothing is added and the id is the earlier one's.
        """
        with self._database.write() as connection:
            return [known for page in pages(keyed) for known in self._add(connection, page)]

    def questions_under(self, preset_id: str | None, keys: Iterable[str]) -> dict[str, str]:
        """The question of each of these keys that has been seen before, and not erased since."""
        found = {}
        with self._database.read() as connection:
            for page in pages(keys):
                sent = {_stored_key(preset_id, key): key for key in page}
                query = select(impressions.c.key, impressions.c.body).where(
                    self._is_ours, impressions.c.key.in_(sent), impressions.c.erased_at.is_(None)
                )
                for key, body in connection.execute(query):  # The column would lack any NUL.
                    found[sent[key]] = question_text(json.loads(body)["question"])
        return found

    def add_pick(self, impression: Impression, pick: Pick) -> bool:
        """False if it has one already."""
        with self._database.write() as connection:
            number = connection.scalar(
                select(impressions.c.number).where(self._is_ours, impressions.c.id == impression.id)
            )
            _await_turn_to_pick(connection, impression.preset_id)
            if number is None:
                return False
            added = upsert_into(connection, picks).on_conflict_do_nothing()
            row = _pick_row(number, impression, pick)
            return connection.scalar(added.returning(picks.c.number), row) is not None

    def get(self, impression_id: str) -> Impression | None:
        return next(iter(self._page([impressions.c.id == impression_id], 1)), None)

    def page(
        self, preset_id: str | None, start: int, limit: int, **filters: Any
    ) -> list[Impression]:
        """Newest first. With no preset, the conversations."""
        conditions = [impressions.c.preset_id == preset_id, *_conditions(**filters)]
        return self._page(conditions, limit, start)

    def stream(
        self, preset_id: str | None = None, *, newest_first: bool = False, **filters: Any
    ) -> Iterator[Impression]:
        """By default, oldest first. With no preset, all the workspace's."""
        conditions = [self._is_ours, *_conditions(**filters)]
        if preset_id:
            conditions.append(impressions.c.preset_id == preset_id)
        number = impressions.c.number
        whole = _query(*conditions).order_by(number.desc() if newest_first else number)
        rest = whole
        while True:
            with self._database.read() as connection:
                rows = connection.execute(rest.limit(PAGE_SIZE)).all()
                page = _assemble(connection, rows)
            yield from page
            if len(rows) < PAGE_SIZE:
                return
            last = rows[-1].number
            rest = whole.where(number < last if newest_first else number > last)

    def counts(self, preset_ids: Sequence[str]) -> dict[str, tuple[int, int]]:
        """By preset: of its impressions, and of their picks."""
        counted = select(func.count()).where(self._is_ours, impressions.c.preset_id == presets.c.id)
        query = select(
            presets.c.id,
            counted.select_from(impressions).scalar_subquery(),
            counted.select_from(impressions.join(picks)).scalar_subquery(),
        ).where(presets.c.id.in_(preset_ids))
        with self._database.read() as connection:
            found = {each: (shown, picked) for each, shown, picked in connection.execute(query)}
        return dict.fromkeys(preset_ids, (0, 0)) | found

    def votes(self, preset_id: str, after: int = 0) -> list[Vote]:
        """In the order in which they were cast, from the one after the number `after`."""
        query = (
            select(picks.c.number, picks.c.shown, picks.c.winner, impressions.c.question_digest)
            .join(impressions)
            .where(self._is_ours, impressions.c.preset_id == preset_id, picks.c.number > after)
            .order_by(picks.c.number)
        )
        with self._database.read() as connection:
            return [
                Vote(row.number, row.question_digest, tuple(json.loads(row.shown)), row.winner)
                for row in connection.execute(query)
            ]

    def judged(self, preset_id: str, limit: int) -> list[Judged]:
        """The newest impressions with a scored answer, newest first. Erased ones are left out."""
        is_scored = answers.c.score.is_not(None)
        has_score = select(answers).where(answers.c.impression == impressions.c.number, is_scored)
        newest = (
            select(impressions.c.number, impressions.c.question)
            .where(self._is_ours, impressions.c.preset_id == preset_id, has_score.exists())
            .where(impressions.c.erased_at.is_(None))
            .order_by(impressions.c.number.desc())
            .limit(limit)
            .subquery()
        )
        query = (
            select(newest, answers.c.variant, answers.c.score)
            .join(answers, answers.c.impression == newest.c.number)
            .where(is_scored)
            .order_by(newest.c.number.desc(), answers.c.position)
        )
        found: dict[int, Judged] = {}
        with self._database.read() as connection:
            for row in connection.execute(query):
                judged = found.setdefault(row.number, Judged(row.question, {}))
                judged.scores[row.variant] = row.score
        return list(found.values())

    def _page(
        self, conditions: Sequence[ColumnElement[bool]], limit: int, start: int = 0
    ) -> list[Impression]:
        query = _query(self._is_ours, *conditions).order_by(impressions.c.number.desc())
        with self._database.read() as connection:
            return _assemble(connection, connection.execute(query.offset(start).limit(limit)).all())

    def _add(
        self, connection: Connection, keyed: Sequence[tuple[str | None, Impression]]
    ) -> list[str]:
        keys = [each.id if key is None else _stored_key(each.preset_id, key) for key, each in keyed]
        by_key: dict[str, Impression] = {}
        for key, (_, impression) in zip(keys, keyed, strict=True):
            by_key.setdefault(key, impression)
        for preset_id in dict.fromkeys(each.preset_id for each in by_key.values() if each.pick):
            _await_turn_to_pick(connection, preset_id)
        added = upsert_into(connection, impressions).on_conflict_do_nothing()
        numbered = connection.execute(
            added.returning(impressions.c.number, impressions.c.key),
            [self._row(key, impression) for key, impression in by_key.items()],
        )
        if new := [(number, by_key[key]) for number, key in sorted(numbered)]:
            _add_answers_and_picks(connection, new)
        ids = select(impressions.c.key, impressions.c.id).where(self._is_ours)
        known = dict(connection.execute(ids.where(impressions.c.key.in_(keys))).all())
        return [known[key] for key in keys]

    def _row(self, key: str, impression: Impression) -> dict[str, Any]:
        return {
            **impression_columns(impression),
            "workspace_id": self._workspace_id,
            "key": key,
            "id": impression.id,
            "preset_id": impression.preset_id,
            "question_digest": digest(impression.question),
            "needs_judging": impression.source in ("logged", "imported"),
            "has_failed_score": False,
            "created_at": impression.created_at,
        }


def _stored_key(preset_id: str | None, key: str) -> str:
    return digest([preset_id, key])


def impression_columns(impression: Impression) -> dict[str, Any]:
    return {
        "end_user": impression.end_user,
        "question": question_text(impression.question),
        "feedback": impression.feedback,
        "body": impression.model_dump_json(exclude={"answers", "pick"}, exclude_defaults=True),
        "erased_at": impression.erased_at,
    }


def answer_columns(result: Result) -> dict[str, Any]:
    return {"score": result.score, "body": result.model_dump_json(exclude_defaults=True)}


def _conditions(
    *, picked: bool | None = None, feedback: str | None = None, end_user: str | None = None
) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if picked is not None:
        conditions.append(picks.c.number.is_not(None) if picked else picks.c.number.is_(None))
    if feedback is not None:
        conditions.append(impressions.c.feedback == feedback)
    if end_user is not None:
        conditions.append(impressions.c.end_user == end_user)
    return conditions


def _query(*conditions: ColumnElement[bool]) -> Any:
    columns = (impressions.c.number, impressions.c.body, *_PICK_COLUMNS)
    return select(*columns).select_from(_WITH_PICKS).where(*conditions)


def _assemble(connection: Connection, rows: Sequence[Row[Any]]) -> list[Impression]:
    query = (
        select(answers)
        .where(answers.c.impression.in_([row.number for row in rows]))
        .order_by(answers.c.impression, answers.c.position)
    )
    given = defaultdict(list)
    for each in connection.execute(query):
        result = Result.model_validate_json(each.body)
        given[each.impression].append(VariantAnswer(variant=each.variant, result=result))
    return [
        Impression(**json.loads(row.body), answers=given[row.number], pick=_pick_of(row))
        for row in rows
    ]


def _pick_of(row: Row[Any]) -> Pick | None:
    if row.outcome is None:
        return None
    return Pick(**{column.name: getattr(row, column.name) for column in _PICK_COLUMNS})


def _await_turn_to_pick(connection: Connection, preset_id: str | None) -> None:
    """Picks must be committed in the order of their numbers: the tally never looks back."""
    lock(connection, f"picks of {preset_id}")


def _add_answers_and_picks(connection: Connection, new: Sequence[tuple[int, Impression]]) -> None:
    rows = [
        {"impression": number, "position": at, "variant": each.variant}
        | answer_columns(each.result)
        for number, impression in new
        for at, each in enumerate(impression.answers)
    ]
    connection.execute(insert(answers), rows)
    if picked := [_pick_row(number, each, each.pick) for number, each in new if each.pick]:
        connection.execute(insert(picks), picked)


def _pick_row(number: int, impression: Impression, pick: Pick) -> dict[str, Any]:
    shown = json.dumps([each.variant for each in impression.shown.values()])
    return {"impression": number, "shown": shown, **dict(pick)}
