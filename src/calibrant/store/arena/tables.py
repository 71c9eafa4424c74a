"""The arena's tables."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    UniqueConstraint,
)

from calibrant.store.tables import Moment, Text, metadata, workspace_column

presets = Table(
    "arena_presets",
    metadata,
    Column("id", Text, primary_key=True),
    workspace_column(),
    Column("name", Text, nullable=False),
    Column("body", Text, nullable=False),
    # Why its impressions could not be scored when that was last tried, and when to try again.
    Column("judging_stop_reason", Text),
    Column("judging_resumes_at", Moment),
    UniqueConstraint("workspace_id", "name"),
)

# `key` is a digest of what its sender knows it by, so that sending it again adds nothing.
# Whoever is getting its answers or its scores is the `holder`.
impressions = Table(
    "impressions",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    workspace_column(),
    Column("preset_id", ForeignKey("arena_presets.id", ondelete="CASCADE")),
    Column("key", Text, nullable=False),
    Column("end_user", Text),
    Column("question", Text, nullable=False),
    Column("question_digest", Text, nullable=False),
    Column("feedback", Text),
    Column("body", Text, nullable=False),
    Column("needs_judging", Boolean, nullable=False),
    Column("has_failed_score", Boolean, nullable=False),
    Column("holder", Text),
    Column("heartbeat_at", Moment),
    Column("created_at", Moment, nullable=False),
    Column("erased_at", Moment),
    UniqueConstraint("workspace_id", "id"),
    UniqueConstraint("workspace_id", "key"),
    Index(None, "workspace_id", "end_user"),
    Index(None, "workspace_id", "number"),
    Index(None, "preset_id", "workspace_id", "number"),
    Index(None, "preset_id", "needs_judging", "workspace_id", "number"),
    sqlite_autoincrement=True,
)

# `body` is a `Result`, and `score` its weighted mean.
answers = Table(
    "impression_answers",
    metadata,
    Column("impression", ForeignKey("impressions.number", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("variant", Text, nullable=False),
    Column("score", Double),
    Column("body", Text, nullable=False),
)

# `shown` is a JSON list of the variants that the person saw, in order.
picks = Table(
    "picks",
    metadata,
    Column("number", Integer, primary_key=True),
    Column(
        "impression",
        ForeignKey("impressions.number", ondelete="CASCADE"),
        nullable=False,
        unique=True,
    ),
    Column("shown", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("winner", Text),
    Column("picked_by", Text, nullable=False),
    Column("picked_at", Moment, nullable=False),
    sqlite_autoincrement=True,
)

# It outlives its impression, so that an end user's tests can still be found and erased.
promotions = Table(
    "promotions",
    metadata,
    workspace_column(primary_key=True),
    Column("impression_id", Text, primary_key=True),
    Column("suite_id", Text, primary_key=True),
    Column("end_user", Text),
    Index(None, "workspace_id", "end_user"),
)

redactions = Table(
    "redactions",
    metadata,
    workspace_column(primary_key=True),
    Column("body", Text, nullable=False),
)
