"""Consents, external targets with their sealed keys, and the provenance of external runs."""

from sqlalchemy import ColumnElement, delete, insert, select

from calibrant.domain.external import Consent, Provenance, Target
from calibrant.errors import ConflictError
from calibrant.store.database import Database, upsert_into
from calibrant.store.runs import StoredRun
from calibrant.store.tables import consents, external_runs, external_targets, runs


class External:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id

    def add_consent(self, suite_id: str, consent: Consent) -> None:
        row = {"workspace_id": self._workspace_id, "suite_id": suite_id}
        with self._database.write() as connection:
            connection.execute(insert(consents).values(**row, body=consent.model_dump_json()))

    def consents(self, suite_id: str, limit: int, start: int = 0) -> list[Consent]:
        """Newest first. The first is in force."""
        query = (
            select(consents.c.body)
            .filter_by(workspace_id=self._workspace_id, suite_id=suite_id)
            .order_by(consents.c.number.desc())
            .offset(start)
            .limit(limit)
        )
        with self._database.read() as connection:
            return list(map(Consent.model_validate_json, connection.scalars(query)))

    def add_target(self, target: Target, sealed_key: bytes) -> None:
        with self._database.write() as connection:
            added = upsert_into(connection, external_targets).values(
                id=target.id,
                workspace_id=self._workspace_id,
                name=target.name,
                body=target.model_dump_json(),
                sealed_key=sealed_key,
            )
            unless_taken = added.on_conflict_do_nothing().returning(external_targets.c.id)
            if connection.scalar(unless_taken) is None:
                raise ConflictError(
                    f"A target called {target.name!r} already exists. "
                    "Choose another name, or remove that target first.",
                    field="name",
                )

    def targets(self) -> list[Target]:
        return self._targets()

    def target(self, id_or_name: str) -> Target | None:
        for column in (external_targets.c.id, external_targets.c.name):
            if found := self._targets(column == id_or_name):
                return found[0]
        return None

    def sealed_key(self, target_id: str) -> bytes | None:
        query = select(external_targets.c.sealed_key).filter_by(
            id=target_id, workspace_id=self._workspace_id
        )
        with self._database.read() as connection:
            sealed: bytes | None = connection.scalar(query)
        return sealed

    def delete_target(self, target: Target) -> None:
        with self._database.write() as connection:
            connection.execute(
                delete(external_targets).filter_by(id=target.id, workspace_id=self._workspace_id)
            )

    def add_run(self, stored: StoredRun, provenance: Provenance) -> None:
        with self._database.write() as connection:
            connection.execute(
                insert(external_runs).values(run=stored.number, body=provenance.model_dump_json())
            )

    def provenance(self, stored: StoredRun) -> Provenance | None:
        with self._database.read() as connection:
            body = connection.scalar(select(external_runs.c.body).filter_by(run=stored.number))
        return Provenance.model_validate_json(body) if body else None

    def run_ids(self, suite_id: str, limit: int, start: int) -> list[str]:
        """Newest first."""
        query = (
            select(runs.c.id)
            .join(external_runs)
            .where(runs.c.workspace_id == self._workspace_id, runs.c.suite_id == suite_id)
            .order_by(runs.c.number.desc())
            .offset(start)
            .limit(limit)
        )
        with self._database.read() as connection:
            return list(connection.scalars(query))

    def _targets(self, *conditions: ColumnElement[bool]) -> list[Target]:
        query = (
            select(external_targets.c.body)
            .where(external_targets.c.workspace_id == self._workspace_id, *conditions)
            .order_by(external_targets.c.name)
        )
        with self._database.read() as connection:
            return list(map(Target.model_validate_json, connection.scalars(query)))
