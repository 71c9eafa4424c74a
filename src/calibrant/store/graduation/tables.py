"""The tables behind graduation and demotion."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, Table

from calibrant.store.tables import Moment, Text, metadata, workspace_column

# `preset_id` is no foreign key: the trail outlives its preset. `activation` is the number of the
# activation that the change made.
changes = Table(
    "preset_changes",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    workspace_column(),
    Column("preset_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("activation", Integer),
    Column("undone_at", Moment),
    Column("is_announced", Boolean, nullable=False),
    Index(None, "workspace_id", "preset_id"),
    Index(None, "is_announced"),
    sqlite_autoincrement=True,
)

# `wins` is JSON: by winner and loser, how often so, over the picks up to the number `last_pick`.
tallies = Table(
    "pick_tallies",
    metadata,
    Column("preset_id", ForeignKey("arena_presets.id", ondelete="CASCADE"), primary_key=True),
    Column("last_pick", Integer, nullable=False),
    Column("wins", Text, nullable=False),
)
