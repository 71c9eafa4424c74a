"""Money, tasks, and the processes that share them."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
)

from calibrant.store.tables._base import Moment, Text, metadata, workspace_column

# In micro-dollars. `drawn` is what has been spent, plus what processes hold for their calls.
# An escrow covers `frozen` from where `drawn` stood at `escrow_start`, until `escrow_spent` is set.
budgets = Table(
    "budgets",
    metadata,
    Column("id", Text, primary_key=True),
    workspace_column(),
    Column("cap", BigInteger),
    Column("drawn", BigInteger, nullable=False),
    Column("escrow_start", BigInteger),
    Column("frozen", BigInteger),
    Column("escrow_spent", BigInteger),
)

# One process's share of a budget's `drawn`, and how much of that it last reported as spent.
holds = Table(
    "holds",
    metadata,
    Column("id", Text, primary_key=True),
    Column("budget_id", ForeignKey("budgets.id"), nullable=False),
    Column("holder", Text, nullable=False),
    Column("granted", BigInteger, nullable=False),
    Column("spent", BigInteger, nullable=False),
    Index(None, "budget_id"),
)

# `request` is what was asked for, and `state` what has been done; both are the kind's own JSON.
# Whoever took it up last has its `attempt`, and only they may write.
tasks = Table(
    "tasks",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    workspace_column(),
    Column("kind", Text, nullable=False),
    Column("suite_id", ForeignKey("suites.id", ondelete="SET NULL")),
    Column("budget_id", ForeignKey("budgets.id")),
    Column("request", Text, nullable=False),
    Column("state", Text),
    Column("status", Text, nullable=False),
    Column("pause_cause", Text),
    Column("stop_reason", Text),
    Column("activity", Text),
    Column("created_by", Text, nullable=False),
    Column("is_remote", Boolean, nullable=False),
    Column("attempt", Integer, nullable=False),
    # How many workers in a row have died on it, in this attempt, with nothing saved.
    Column("crash_count", Integer, nullable=False, default=0),
    Column("is_for_workers", Boolean, nullable=False),
    Column("is_cancelling", Boolean, nullable=False),
    Column("holder", Text),
    Column("heartbeat_at", Moment),
    Column("created_at", Moment, nullable=False),
    Column("finished_at", Moment),
    Index(None, "workspace_id", "number"),
    Index(None, "workspace_id", "kind", "number"),
    Index(None, "suite_id"),
    Index(None, "status"),
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("holder", Text, primary_key=True),
    Column("seen_at", Moment, nullable=False),
)

# When an endpoint may next be called, in seconds since 1970. Workspaces share endpoints.
paces = Table(
    "paces",
    metadata,
    Column("key", Text, primary_key=True),
    Column("free_at", Double, nullable=False),
)
