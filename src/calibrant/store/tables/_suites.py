"""Suites, their tests, and the releases that they are run against."""

from sqlalchemy import (
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    Table,
    UniqueConstraint,
)

from calibrant.store.tables._base import Moment, Text, metadata, workspace_column

# A list of tests, shared by every suite version and run that has the same ones.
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
    Column("id_key", Text, nullable=False),
    Column("body", Text, nullable=False),
    Index(None, "test_set", "id_key"),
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
    # The version whose tests were exactly that set. Its own are those, with the amendments since.
    Column("base_version", Integer, nullable=False),
    Column("position_count", Integer, nullable=False),
    Column("test_count", Integer, nullable=False),
    Column("created_at", Moment, nullable=False),
    Index(None, "test_set"),
)

# What a version of a suite put at a position. Without a key and a body, it removed the test there.
amendments = Table(
    "amendments",
    metadata,
    Column("suite_id", ForeignKey("suites.id", ondelete="CASCADE"), primary_key=True),
    Column("base_version", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("id_key", Text),
    Column("body", Text),
    Index(None, "suite_id", "base_version", "id_key"),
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
    Index(None, "workspace_id", "slug", "number"),
)
