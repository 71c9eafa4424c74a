"""Runs and their results."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    UniqueConstraint,
)

from calibrant.store.tables._base import Moment, Text, metadata, partial_index, workspace_column

runs = Table(
    "runs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    workspace_column(),
    Column("launch_id", Text, nullable=False),
    Column("budget_id", ForeignKey("budgets.id")),
    Column("suite", Text, nullable=False),
    Column("suite_id", ForeignKey("suites.id", ondelete="SET NULL")),
    Column("suite_version", Integer),
    Column("system", Text, nullable=False),
    Column("release", Text),
    Column("indexes", Text, nullable=False),
    Column("plan", Text, nullable=False),
    Column("scorers", Text, nullable=False),
    Column("threshold", Double, nullable=False),
    Column("test_set", ForeignKey("test_sets.id"), nullable=False),
    Column("test_count", Integer, nullable=False),
    Column("repeats", Integer, nullable=False),
    Column("rescored_from", Text),
    Column("order_seed", Integer),
    # Shared by the runs that scored the same answers, and so share their ratings.
    Column("answer_set", Text, nullable=False),
    Column("is_incidental", Boolean, nullable=False),
    # The task that it is a trial of.
    Column("trial_of", ForeignKey("tasks.id", ondelete="CASCADE")),
    Column("status", Text, nullable=False),
    Column("stop_reason", Text),
    Column("cost_usd", Double),
    Column("summary", Text),
    # Its scores as people would give them, with a digest of the ratings that they came from.
    Column("corrections", Text),
    Column("suggestions", Text),
    # Each time that it is taken up or queued is an attempt. `tally` counts this one's results.
    Column("attempt", Integer, nullable=False),
    Column("tally", Text),
    # How many workers in a row have died on it, in this attempt, with nothing finished.
    Column("crash_count", Integer, nullable=False, default=0),
    # The status that it will have once its leases are gone.
    Column("stopping", Text),
    # Of a background run: its call options, who queued it and when, and when a worker last saw it.
    Column("options", Text),
    Column("queued_by", Text),
    Column("queued_at", Moment),
    Column("seen_at", Moment),
    Column("created_at", Moment, nullable=False),
    Column("finished_at", Moment),
    # When webhooks and metrics were told of this attempt's ending, and the cost that they know of.
    Column("announced_at", Moment),
    Column("announced_usd", Double),
    Index(None, "announced_at"),
    UniqueConstraint("workspace_id", "id"),
    Index(None, "workspace_id", "number"),
    Index(None, "workspace_id", "suite", "number"),
    Index(None, "suite_id", "workspace_id", "number"),
    Index(None, "workspace_id", "system", "number"),
    Index(None, "workspace_id", "answer_set", "number"),
    Index(None, "test_set"),
    Index(None, "budget_id"),
    Index(None, "launch_id"),
    Index(None, "trial_of"),
    Index(None, "status"),
    sqlite_autoincrement=True,
)

# So that deleting the runs that went badly does not hide them from a TrustRun's count.
deleted_runs = Table(
    "deleted_runs",
    metadata,
    Column("number", Integer, primary_key=True),
    workspace_column(),
    Column("suite", Text, nullable=False),
    Column("suite_version", Integer),
    Column("system", Text, nullable=False),
    Column("release", Text),
    Index(None, "workspace_id", "suite"),
)

# The right to work on a run's positions from `start` up to `stop`, and what came of it so far.
leases = Table(
    "leases",
    metadata,
    Column("token", Text, primary_key=True),
    Column("run", ForeignKey("runs.number", ondelete="CASCADE"), nullable=False),
    Column("start", Integer, nullable=False),
    Column("stop", Integer, nullable=False),
    Column("holder", Text, nullable=False),
    Column("heartbeat_at", Moment, nullable=False),
    Column("cost_usd", Double),
    Column("tally", Text),
    Index(None, "run"),
)

# Judge calls sent to a provider's batch API. The row is made before they are, and is open until
# it has an `ending`. `orders` says what each line is for, and `held` is in micro-dollars.
batches = Table(
    "batches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run", ForeignKey("runs.number", ondelete="CASCADE"), nullable=False),
    Column("budget_id", ForeignKey("budgets.id")),
    Column("scorer", Text, nullable=False),
    Column("line_count", Integer, nullable=False),
    Column("held", BigInteger, nullable=False),
    Column("upload", Text),
    Column("provider_id", Text),
    Column("created_at", Moment, nullable=False),
    Column("missed_at", Moment),
    Column("ending", Text),
    Column("attempt", Integer),
    Column("orders", Text, nullable=False),
    Index(None, "run"),
    Index(None, "ending"),
)

# Each has a partial index, which a query uses only if it spells the condition in the same way.
RESULT_FILTERS = {
    "passed": "passed",
    "failed": "NOT passed",
    "error": "is_error",
    "refusal": "is_refusal",
    "unscored": "score IS NULL AND attempt IS NOT NULL AND NOT is_error",
}

results = Table(
    "results",
    metadata,
    Column("run", ForeignKey("runs.number", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("repeat", Integer, primary_key=True),
    Column("is_missing_work", Boolean, nullable=False),
    # The attempt that concluded it; none while it is pending.
    Column("attempt", Integer),
    Column("is_error", Boolean, nullable=False),
    Column("is_refusal", Boolean, nullable=False),
    Column("is_truncated", Boolean, nullable=False),
    Column("passed", Boolean),
    Column("score", Double),
    Column("body", Text, nullable=False),
    *(
        partial_index(f"ix_results_{name}", "run", "position", where=sql)
        for name, sql in RESULT_FILTERS.items()
    ),
)
