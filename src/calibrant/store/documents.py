"""Uploaded documents, by collection. A collection exists as long as it holds one."""

from collections.abc import Mapping
from datetime import UTC, datetime

from sqlalchemy import delete, func, insert, select

from calibrant.domain.collection import DocumentCollection, StoredDocument
from calibrant.store.cases import pages
from calibrant.store.database import Database, lock
from calibrant.store.tables import documents


class Collections:
    def __init__(self, database: Database, workspace_id: str) -> None:
        self._database = database
        self._workspace_id = workspace_id

    def all(self) -> list[DocumentCollection]:
        query = (
            select(documents.c.collection, func.count(), func.sum(documents.c.character_count))
            .filter_by(workspace_id=self._workspace_id)
            .group_by(documents.c.collection)
            .order_by(documents.c.collection)
        )
        with self._database.read() as connection:
            return [
                DocumentCollection(id=name, document_count=count, character_count=characters)
                for name, count, characters in connection.execute(query)
            ]

    def documents(self, collection: str) -> list[StoredDocument]:
        columns = select(documents.c.name, documents.c.character_count, documents.c.created_at)
        query = columns.filter_by(**self._which(collection)).order_by(documents.c.name)
        with self._database.read() as connection:
            return [
                StoredDocument(id=name, character_count=characters, created_at=created_at)
                for name, characters, created_at in connection.execute(query)
            ]

    def texts(self, collection: str, name: str | None = None) -> dict[str, str]:
        query = select(documents.c.name, documents.c.text)
        with self._database.read() as connection:
            rows = connection.execute(query.filter_by(**self._which(collection, name)))
            return dict(sorted((row.name, row.text.decode()) for row in rows))

    def put(self, collection: str, texts: Mapping[str, str]) -> None:
        """All of them or none. One of the same name is replaced."""
        shared = {**self._which(collection), "created_at": datetime.now(UTC)}
        with self._database.write() as connection:
            lock(connection, f"documents:{self._workspace_id}")
            for page in pages(texts):
                own = delete(documents).filter_by(**self._which(collection))
                connection.execute(own.where(documents.c.name.in_(page)))
                rows = [
                    {"name": n, "character_count": len(texts[n]), "text": texts[n].encode()}
                    for n in page
                ]
                connection.execute(insert(documents), [shared | row for row in rows])

    def delete(self, collection: str, name: str | None = None) -> None:
        with self._database.write() as connection:
            connection.execute(delete(documents).filter_by(**self._which(collection, name)))

    def _which(self, collection: str, name: str | None = None) -> dict[str, str]:
        which = {"workspace_id": self._workspace_id, "collection": collection}
        return which if name is None else which | {"name": name}
