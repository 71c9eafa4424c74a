"""Calibration's tables."""

from sqlalchemy import Column, Double, ForeignKey, Index, Integer, Table, UniqueConstraint

from calibrant.store.tables import Moment, Text, metadata, workspace_column

# Keyed by the answer and not by a run, since it outlives any one of the runs that scored it.
# A row without a score is a skip.
ratings = Table(
    "ratings",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    workspace_column(),
    Column("answer_set", Text, nullable=False),
    Column("scorer_key", Text, nullable=False),
    Column("rubric_version", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("rater_id", Text, nullable=False),
    Column("recorded_by", Text, nullable=False),
    Column("score", Double),
    Column("offer", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("updated_at", Moment, nullable=False),
    UniqueConstraint(
        "workspace_id",
        "answer_set",
        "scorer_key",
        "rubric_version",
        "answer",
        "rater_id",
        name="uq_ratings_rater",
    ),
    sqlite_autoincrement=True,
)

# `stamp` is new whenever the ratings of those answers change, so nobody need count them to tell.
rating_stamps = Table(
    "rating_stamps",
    metadata,
    workspace_column(primary_key=True),
    Column("answer_set", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
)

# Results that are offered to raters before any other.
rating_queue = Table(
    "rating_queue",
    metadata,
    Column("run", ForeignKey("runs.number", ondelete="CASCADE"), primary_key=True),
    Column("result", Integer, primary_key=True),
    Column("note", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
)

test_feedback = Table(
    "test_feedback",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    workspace_column(),
    Column("suite_id", ForeignKey("suites.id", ondelete="CASCADE")),
    # The same for one rater's remarks of one kind on one test.
    Column("topic", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("body", Text, nullable=False),
    Index(None, "workspace_id", "topic", "status"),
    Index(None, "workspace_id", "status", "number"),
    Index(None, "suite_id"),
    sqlite_autoincrement=True,
)

# `basis` is a digest of what they were worked out from, which tells when that is due again.
default_judges = Table(
    "default_judges",
    metadata,
    workspace_column(primary_key=True),
    Column("basis", Text, nullable=False),
    Column("body", Text, nullable=False),
)
