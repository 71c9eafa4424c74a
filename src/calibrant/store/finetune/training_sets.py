"""A workspace's training sets."""

from sqlalchemy import delete, insert, select

from calibrant.domain.finetune import TrainingSet
from calibrant.store.finetune.tables import training_sets
from calibrant.store.workspaces import Workspace


class TrainingSets:
    def __init__(self, workspace: Workspace) -> None:
        self._database = workspace.database
        self._owner = {"workspace_id": workspace.id}

    def add(self, record: TrainingSet) -> None:
        row = {"id": record.id, "suite": record.suite, "body": record.model_dump_json()}
        with self._database.write() as connection:
            connection.execute(insert(training_sets).values(**self._owner, **row))

    def latest(self, limit: int | None = None, skip: int = 0, **columns: str) -> list[TrainingSet]:
        query = (
            select(training_sets.c.body)
            .filter_by(**self._owner, **columns)
            .order_by(training_sets.c.number.desc())
            .limit(limit)
            .offset(skip or None)
        )
        with self._database.read() as connection:
            return list(map(TrainingSet.model_validate_json, connection.scalars(query)))

    def delete(self, record: TrainingSet) -> None:
        with self._database.write() as connection:
            connection.execute(delete(training_sets).filter_by(**self._owner, id=record.id))
