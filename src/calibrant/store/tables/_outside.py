"""What is sent to other systems, and to whom."""

from sqlalchemy import (
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    UniqueConstraint,
)

from calibrant.store.tables._base import Moment, Text, metadata, workspace_column

# Every decision on whether a suite's questions may leave. The latest is in force.
consents = Table(
    "consents",
    metadata,
    Column("number", Integer, primary_key=True),
    workspace_column(),
    Column("suite_id", ForeignKey("suites.id", ondelete="CASCADE"), nullable=False),
    Column("body", Text, nullable=False),
    Index(None, "suite_id", "number"),
)

external_targets = Table(
    "external_targets",
    metadata,
    Column("id", Text, primary_key=True),
    workspace_column(),
    Column("name", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("sealed_key", LargeBinary, nullable=False),
    UniqueConstraint("workspace_id", "name"),
)

# Where the answers of an external run came from.
external_runs = Table(
    "external_runs",
    metadata,
    Column("run", ForeignKey("runs.number", ondelete="CASCADE"), primary_key=True),
    Column("body", Text, nullable=False),
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),
    workspace_column(),
    Column("url", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("events", Text, nullable=False),
    Column("sealed_secret", LargeBinary, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("disabled_at", Moment),
    Column("held_until", Moment, nullable=False),
)

# The outbox. Only a pending delivery has a next attempt.
deliveries = Table(
    "deliveries",
    metadata,
    Column("webhook_id", ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
    Column("id", Text, primary_key=True),
    Column("type", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("attempt_count", Integer, nullable=False),
    Column("last_outcome", Text),
    Column("next_attempt_at", Moment),
    Column("created_at", Moment, nullable=False),
    Index(None, "webhook_id", "next_attempt_at"),
    Index(None, "webhook_id", "created_at"),
)

metric_series = Table(
    "metric_series",
    metadata,
    workspace_column(primary_key=True),
    Column("key", Text, primary_key=True),
    Column("metric", Text, nullable=False),
    Column("labels", Text, nullable=False),
    Column("numbers", Text, nullable=False),
    Column("updated_at", Moment, nullable=False),
)
