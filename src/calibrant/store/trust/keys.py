"""A workspace's signing keys. At most one is not retired."""

from datetime import UTC, datetime

from sqlalchemy import insert, select, update

from calibrant.domain.trust import SigningKey
from calibrant.store.database import Database, lock
from calibrant.store.trust.tables import signing_keys


class SigningKeys:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._owned = signing_keys.c.workspace_id == workspace_id
        self._workspace_id = workspace_id

    def all(self) -> list[SigningKey]:
        """Newest first."""
        columns = [signing_keys.c[name] for name in SigningKey.model_fields]
        query = select(*columns).where(self._owned).order_by(signing_keys.c.created_at.desc())
        with self._database.read() as connection:
            return [SigningKey(**row) for row in connection.execute(query).mappings()]

    def sealed(self) -> bytes | None:
        """The private half of the key in use."""
        query = select(signing_keys.c.sealed_key).where(self._owned, _is_in_use)
        with self._database.read() as connection:
            sealed: bytes | None = connection.scalar(query)
        return sealed

    def add(self, key_id: str, public_key: str, sealed_key: bytes, *, replacing: bool) -> None:
        """Unless `replacing`, it adds nothing where a key is in use."""
        now = datetime.now(UTC)
        with self._database.write() as connection:
            lock(connection, f"signing keys of {self._workspace_id}")
            if replacing:
                retired = update(signing_keys).where(self._owned, _is_in_use)
                connection.execute(retired.values(retired_at=now, sealed_key=None))
            elif connection.scalar(select(signing_keys.c.id).where(self._owned, _is_in_use)):
                return
            halves = {"public_key": public_key, "sealed_key": sealed_key}
            owner = {"id": key_id, "workspace_id": self._workspace_id}
            connection.execute(insert(signing_keys).values(**owner, **halves, created_at=now))


_is_in_use = signing_keys.c.retired_at.is_(None)
