"""The right to add answers or scores to impressions, so that two processes never pay for one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, select, update

from calibrant.domain.arena import Impression
from calibrant.domain.result import Result
from calibrant.errors import LeaseLostError
from calibrant.store.arena.impressions import answer_columns, impression_columns
from calibrant.store.arena.tables import answers, impressions, picks
from calibrant.store.cache import SqlCache
from calibrant.store.database import Database, lock
from calibrant.store.liveness import is_alive, new_holder

_MOST_HELD_BY_OTHERS = 1000


class Claim:
    """It lapses unless `renew` is called every few seconds."""

    def __init__(self, database: Database, workspace_id: str) -> None:
        self.holder = new_holder()
        self._database = database
        self._workspace_id = workspace_id
        self._held: set[str] = set()

    def take(self, impression_id: str) -> bool:
        """False if a live process has it."""
        return bool(self._take(self._rows().where(impressions.c.id == impression_id), 1))

    def take_unjudged(self, preset_id: str, limit: int) -> list[str]:
        """Those with a pick first, since only they can show where the judge is wrong."""
        unjudged = (
            self._rows()
            .outerjoin(picks)
            .where(impressions.c.preset_id == preset_id, impressions.c.needs_judging)
            .order_by(picks.c.number.is_(None), impressions.c.number.desc())
        )
        return self._take(unjudged, limit)

    def renew(self) -> None:
        self._update_held(heartbeat_at=datetime.now(UTC))

    def release(self) -> None:
        self._update_held(holder=None, heartbeat_at=None)
        self._held.clear()

    def save(
        self, impression_id: str, position: int, result: Result, cache: SqlCache | None = None
    ) -> None:
        with self._holding(impression_id) as (connection, number):
            place = update(answers).filter_by(impression=number, position=position)
            connection.execute(place.values(answer_columns(result)))
            if cache:
                cache.write(connection)

    def finish(self, impression: Impression, *, needs_judging: bool) -> None:
        """Store what `impression` says beside its answers, and let go of it."""
        has_failed_score = any(each.result.has_failed_score for each in impression.answers)
        with self._holding(impression.id) as (connection, number):
            connection.execute(
                update(impressions)
                .filter_by(number=number)
                .values(impression_columns(impression))
                .values(needs_judging=needs_judging, has_failed_score=has_failed_score)
                .values(holder=None, heartbeat_at=None)
            )
        self._held.discard(impression.id)

    def _rows(self) -> Any:
        columns = (impressions.c.id, impressions.c.holder, impressions.c.heartbeat_at)
        return select(*columns).where(
            impressions.c.workspace_id == self._workspace_id, impressions.c.erased_at.is_(None)
        )

    def _take(self, query: Any, limit: int) -> list[str]:
        with self._database.write() as connection:
            lock(connection, f"impressions of {self._workspace_id}")
            rows = connection.execute(query.limit(limit + _MOST_HELD_BY_OTHERS)).all()
            free = [row.id for row in rows if not is_alive(row.holder, row.heartbeat_at)][:limit]
            connection.execute(
                self._update(free).values(holder=self.holder, heartbeat_at=datetime.now(UTC))
            )
        self._held.update(free)
        return free

    def _update(self, impression_ids: Sequence[str]) -> Any:
        ours = update(impressions).filter_by(workspace_id=self._workspace_id, erased_at=None)
        return ours.where(impressions.c.id.in_(impression_ids))

    def _update_held(self, **values: object) -> None:
        if self._held:
            held = self._update(list(self._held)).filter_by(holder=self.holder)
            with self._database.write() as connection:
                connection.execute(held.values(values))

    @contextmanager
    def _holding(self, impression_id: str) -> Iterator[tuple[Connection, int]]:
        """Erasing an impression ends the claim, so no late reply brings its text back."""
        query = (
            select(impressions.c.number)
            .filter_by(workspace_id=self._workspace_id, id=impression_id, holder=self.holder)
            .with_for_update(key_share=True)
        )
        with self._database.write() as connection:
            if (number := connection.scalar(query)) is None:
                raise LeaseLostError(f"{impression_id} was erased, deleted or taken over.")
            yield connection, number
