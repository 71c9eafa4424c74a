"""The record of each export. Its files are in the storage, and outlive the run."""

from sqlalchemy import Column, Index, Integer, Table

from calibrant.store.tables import Text, metadata, workspace_column

training_sets = Table(
    "training_sets",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    workspace_column(),
    Column("suite", Text),
    Column("body", Text, nullable=False),
    Index(None, "workspace_id", "number"),
)
