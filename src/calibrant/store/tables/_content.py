"""Documents, indexes and cached replies."""

from sqlalchemy import (
    Column,
    Integer,
    LargeBinary,
    Table,
)

from calibrant.store.tables._base import Moment, Text, metadata, workspace_column

cache = Table(
    "cache",
    metadata,
    workspace_column(primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)


def _bytes_by_key(name: str) -> Table:
    return Table(
        name,
        metadata,
        workspace_column(primary_key=True),
        Column("key", Text, primary_key=True),
        Column("value", LargeBinary, nullable=False),
    )


# What is needed for good: indexes' texts and manifests, and the briefs of judges' improvements.
archive = _bytes_by_key("archive")
# What can be made again: embeddings, chunks and search structures.
shelf = _bytes_by_key("shelf")

# Uploaded documents, as the text that was extracted from them, in UTF-8.
documents = Table(
    "documents",
    metadata,
    workspace_column(primary_key=True),
    Column("collection", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("character_count", Integer, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("text", LargeBinary, nullable=False),
)
