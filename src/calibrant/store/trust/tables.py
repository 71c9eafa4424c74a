"""The tables of TrustRuns."""

from sqlalchemy import Column, Index, Integer, LargeBinary, Table

from calibrant.store.tables import Moment, Text, metadata, workspace_column

# Retiring a key forgets its private half.
signing_keys = Table(
    "signing_keys",
    metadata,
    Column("id", Text, primary_key=True),
    workspace_column(),
    Column("public_key", Text, nullable=False),
    Column("sealed_key", LargeBinary),
    Column("created_at", Moment, nullable=False),
    Column("retired_at", Moment),
)

# A TrustRun outlasts its run. `contents` counts what its samples hold.
trust_runs = Table(
    "trust_runs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    workspace_column(),
    Column("suite_id", Text),
    Column("body", Text, nullable=False),
    Column("contents", Text, nullable=False),
    Column("public_since", Moment),
    Column("withdrawn_at", Moment),
    Index(None, "workspace_id", "number"),
)
