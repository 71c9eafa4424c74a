"""Workspaces, and who may open them."""

from sqlalchemy import (
    Column,
    ForeignKey,
    Table,
)

from calibrant.store.tables._base import Moment, Text, metadata, workspace_column

workspaces = Table(
    "workspaces",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created_at", Moment, nullable=False),
)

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
