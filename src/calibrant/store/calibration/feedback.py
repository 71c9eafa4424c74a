"""Raters' remarks on tests."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, delete, insert, select, update

from calibrant.domain.rating import Feedback, FeedbackStatus
from calibrant.domain.record import digest
from calibrant.store.calibration.tables import test_feedback
from calibrant.store.database import lock
from calibrant.store.workspaces import Workspace


class FeedbackBox:
    def __init__(self, workspace: Workspace) -> None:
        self._database = workspace.database
        self._workspace_id = workspace.id

    def add(self, feedback: Feedback) -> Feedback:
        """It replaces this rater's open remark of the same kind on the test, and takes its id."""
        test = [feedback.suite_id, feedback.test_id, feedback.question]
        topic = digest([*test, feedback.kind, feedback.rater.user_id])
        same = {"workspace_id": self._workspace_id, "topic": topic, "status": "open"}
        with self._database.write() as connection:
            lock(connection, f"feedback {self._workspace_id} {topic}")
            replaced = delete(test_feedback).filter_by(**same).returning(test_feedback.c.id)
            feedback = feedback.model_copy(
                update={"id": connection.scalar(replaced) or feedback.id}
            )
            connection.execute(
                insert(test_feedback).values(
                    **same,
                    id=feedback.id,
                    suite_id=feedback.suite_id,
                    body=feedback.model_dump_json(),
                )
            )
        return feedback

    def get(self, feedback_id: str) -> Feedback | None:
        return next(iter(self._select(test_feedback.c.id == feedback_id)), None)

    def page(
        self, suite_id: str | None, status: FeedbackStatus | None, start: int, limit: int
    ) -> list[Feedback]:
        """Oldest first."""
        wanted = {"suite_id": suite_id, "status": status}
        conditions = [test_feedback.c[name] == value for name, value in wanted.items() if value]
        return self._select(*conditions, start=start, limit=limit)

    def settle(self, settled: Iterable[Feedback]) -> None:
        with self._database.write() as connection:
            for feedback in settled:
                connection.execute(
                    update(test_feedback)
                    .filter_by(id=feedback.id, workspace_id=self._workspace_id)
                    .values(status=feedback.status, body=feedback.model_dump_json())
                )

    def _select(
        self, *conditions: ColumnElement[bool], start: int = 0, limit: int = 1
    ) -> list[Feedback]:
        query = (
            select(test_feedback.c.body)
            .where(test_feedback.c.workspace_id == self._workspace_id, *conditions)
            .order_by(test_feedback.c.number)
            .offset(start)
            .limit(limit)
        )
        with self._database.read() as connection:
            return list(map(Feedback.model_validate_json, connection.scalars(query)))
