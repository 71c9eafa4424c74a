"""The schema. A change here needs a migration, and `SCHEMA_REVISION` moved to it."""

import re
from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    TypeDecorator,
    UniqueConstraint,
    text,
    types,
)

SCHEMA_REVISION = "0001"

# SQLite can alter a constraint only by its name, so each gets one.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Text(TypeDecorator[str]):
    """PostgreSQL refuses a NUL, and both databases half a surrogate pair; each becomes U+FFFD.

    So looking for such a name finds nothing, and a message that quotes one can still be kept.
    """

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or ("\0" not in value and value.isascii()):
            return value
        return UNSTORABLE.sub("\ufffd", value)


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite drops the zone, so it is put back on reading."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


def workspace_column(*, primary_key: bool = False) -> Column[str]:
    return Column(
        "workspace_id", Text, ForeignKey("workspaces.id"), nullable=False, primary_key=primary_key
    )


workspaces = Table(
    "workspaces",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Moment, nullable=False),
)

# An immutable list of tests, shared by every suite version and run that has the same ones.
test_sets = Table(
    "test_sets",
    metadata,
    Column("id", Integer, primary_key=True),
    workspace_column(),
    Column("digest", Text, nullable=False),
    Column("test_count", Integer, nullable=False),
    UniqueConstraint("workspace_id", "digest"),
)

# Users' and models' text is kept inside JSON bodies, where a NUL is escaped.
tests = Table(
    "tests",
    metadata,
    Column("test_set", ForeignKey("test_sets.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("body", Text, nullable=False),
)

# `tag` is a `tag_key`.
test_tags = Table(
    "test_tags",
    metadata,
    Column("test_set", ForeignKey("test_sets.id", ondelete="CASCADE"), primary_key=True),
    Column("tag", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
)

suites = Table(
    "suites",
    metadata,
    Column("id", Text, primary_key=True),
    workspace_column(),
    Column("name", Text, nullable=False),
    Column("version", Integer, nullable=False),
    UniqueConstraint("workspace_id", "name"),
)

suite_versions = Table(
    "suite_versions",
    metadata,
    Column("suite_id", ForeignKey("suites.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("spec", Text, nullable=False),
    Column("folder", Text),
    Column("test_set", ForeignKey("test_sets.id"), nullable=False),
    Column("created_at", Moment, nullable=False),
)

releases = Table(
    "releases",
    metadata,
    workspace_column(primary_key=True),
    Column("slug", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("setup", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    UniqueConstraint("workspace_id", "slug", "digest"),
)

# A slug's active release is that of its latest activation that has not been undone.
activations = Table(
    "activations",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("workspace_id", Text, nullable=False),
    Column("slug", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("undone_at", Moment),
    ForeignKeyConstraint(["workspace_id", "slug", "version"], list(releases.primary_key)),
    Index(None, "workspace_id", "slug"),
)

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
    Column("is_for_workers", Boolean, nullable=False),
    Column("is_cancelling", Boolean, nullable=False),
    Column("holder", Text),
    Column("heartbeat_at", Moment),
    Column("created_at", Moment, nullable=False),
    Column("finished_at", Moment),
    Index(None, "workspace_id", "kind", "number"),
    Index(None, "status"),
    sqlite_autoincrement=True,
)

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
    Column("suggestions", Text),
    # Each time that it is taken up or queued is an attempt. `tally` counts this one's results.
    Column("attempt", Integer, nullable=False),
    Column("tally", Text),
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
    Index(None, "workspace_id", "answer_set"),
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

workers = Table(
    "workers",
    metadata,
    Column("holder", Text, primary_key=True),
    Column("seen_at", Moment, nullable=False),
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
        Index(
            f"ix_results_{name}",
            "run",
            "position",
            sqlite_where=text(sql),
            postgresql_where=text(sql),
        )
        for name, sql in RESULT_FILTERS.items()
    ),
)

cache = Table(
    "cache",
    metadata,
    workspace_column(primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# When an endpoint may next be called, in seconds since 1970. Workspaces share endpoints.
paces = Table(
    "paces",
    metadata,
    Column("key", Text, primary_key=True),
    Column("free_at", Double, nullable=False),
)


def _bytes_by_key(name: str) -> Table:
    return Table(
        name,
        metadata,
        workspace_column(primary_key=True),
        Column("key", Text, primary_key=True),
        Column("value", LargeBinary, nullable=False),
    )


# What indexes need for good: documents' text and manifests.
archive = _bytes_by_key("archive")
# What can be made again: embeddings, chunks and search structures.
shelf = _bytes_by_key("shelf")

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    Column("created_at", Moment, nullable=False),
)

members = Table(
    "members",
    metadata,
    workspace_column(primary_key=True),
    Column("user_name", ForeignKey("users.name"), primary_key=True),
    Column("created_at", Moment, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    workspace_column(),
    Column("user_name", ForeignKey("users.name"), nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("last_characters", Text, nullable=False),
    Column("scopes", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
)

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
